/* One bad observation is flagged. Where a whole file or type is bad in the same way, the cause is in how it was read,
 * and these checks refuse it. */
#include <math.h>

#include "analysis.h"

/* Fails with the last message, at the first observation of all ranks. `first` is this rank's first, or NULL. */
static bool refuse_at(struct context *ctx, const struct analysis *analysis, const struct observation *first) {
  if (first) fail_on_observation(ctx, analysis, first);
  agree(ctx, !first);
  return false;
}

/* ---- Positions ---- */

static bool looks_swapped(const struct observation *observation) {
  double latitude = fabs(observation->numbers[OBS_Y]);
  return observation->flag == FLAG_NO_POSITION && latitude > 90 && latitude <= 360 &&
         fabs(observation->numbers[OBS_X]) <= 90;
}

/* With longitude and latitude swapped, many latitudes are beyond the pole and no longitude is beyond 90 degrees. */
bool check_swapped_positions(struct context *ctx, const struct analysis *analysis) {
  const struct table *table = &analysis->table;
  if (!analysis->ensemble.grids[0]->sphere) return true;
  enum { PLACED, SWAPPED, TRUE_LONGITUDES, TALLIES };
  int64_t(*tallies)[TALLIES] = allocate(ctx, table->paths.count, sizeof *tallies);
  for (int64_t i = 0; i < table->count; i++) {
    const struct observation *observation = &table->observations[i];
    int64_t *tally = tallies[kind_of(analysis, observation)->source->file];
    tally[PLACED] += !observation->flag || looks_swapped(observation);
    tally[SWAPPED] += looks_swapped(observation);
    tally[TRUE_LONGITUDES] += !observation->flag && fabs(observation->numbers[OBS_X]) > 90;
  }
  sum_over_ranks(ctx, *tallies, table->paths.count * TALLIES);

  for (int64_t f = 0; f < table->paths.count; f++) {
    const int64_t *tally = tallies[f];
    bool are_many = tally[SWAPPED] >= ENOUGH_TO_JUDGE && tally[SWAPPED] * ENOUGH_TO_JUDGE >= tally[PLACED];
    bool are_all = tally[SWAPPED] > 0 && tally[SWAPPED] == tally[PLACED];
    if (tally[TRUE_LONGITUDES] || !(are_many || are_all)) continue;
    const struct observation *first = NULL;
    for (int64_t i = table->count - 1; i >= 0; i--)
      if (kind_of(analysis, &table->observations[i])->source->file == f && looks_swapped(&table->observations[i]))
        first = &table->observations[i];
    if (first)
      record_failure(ctx, "the latitude is %g, beyond the pole; are longitude and latitude swapped?",
                     first->numbers[OBS_Y]);
    return refuse_at(ctx, analysis, first);
  }
  return true;
}

/* ---- Errors ---- */

static bool refuse_errors(struct context *ctx, const struct analysis *analysis, int64_t type) {
  const struct observation *first = NULL;
  for (int64_t i = analysis->table.count - 1; i >= 0; i--) {
    const struct observation *observation = &analysis->table.observations[i];
    if (observation->flag == FLAG_NO_ERROR && kind_of(analysis, observation)->type_index == type) first = observation;
  }
  if (first) {
    double error = first->numbers[OBS_ERROR];
    record_failure(
        ctx,
        "the error is %s; it must be a positive standard deviation, and no observation of this type has one; set %s",
        isnan(error) ? "missing" : format(ctx, "%g", error),
        type_key(ctx, analysis->types.names.items[type], error == 0 ? "Minimum Error" : "Error"));
  }
  return refuse_at(ctx, analysis, first);
}

bool check_errors(struct context *ctx, const struct analysis *analysis) {
  int64_t types = analysis->types.names.count;
  const struct flag_counts *counts = count_flags_by_type(ctx, analysis);
  int64_t usable = 0;
  for (int64_t t = 0; t < types; t++) usable += counts[t].of[KAIROS_FLAG_USED];

  for (int64_t t = 0; t < types; t++) {
    int64_t lacking = counts[t].of[FLAG_NO_ERROR];
    if (lacking && !counts[t].of[KAIROS_FLAG_USED] && (lacking >= ENOUGH_TO_JUDGE || !usable))
      return refuse_errors(ctx, analysis, t);
  }
  return true;
}

/* ---- Values ---- */

static bool is_far_off(const struct analysis *analysis, int64_t held) {
  return held_observation(analysis, held)->flag == FLAG_IMPOSSIBLE ||
         (held < analysis->sites.count && analysis->sites.is_gross[held]);
}

static bool refuse_values(struct context *ctx, const struct analysis *analysis, int64_t type, int64_t far_off,
                          int64_t compared) {
  const struct observation *first = NULL;
  for (int64_t i = 0; i < held_count(analysis); i++) {
    const struct observation *observation = held_observation(analysis, i);
    if (is_far_off(analysis, i) && kind_of(analysis, observation)->type_index == type &&
        (!first || observation->id < first->id))
      first = observation;
  }
  if (first) {
    const char *name = analysis->types.names.items[type];
    const char *units = kind_of(analysis, first)->compared_units;
    record_failure(
        ctx,
        "the value %g%s%s is far from what the members allow, as are most of the type %s (%lld of %lld); check "
        "their units, which %s can state, and their errors; or raise Outlier Threshold if they are right",
        first->numbers[OBS_VALUE], units ? " " : "", units ? units : "", name, (long long)far_off, (long long)compared,
        type_key(ctx, name, "Units"));
  }
  return refuse_at(ctx, analysis, first);
}

bool check_gross_errors(struct context *ctx, const struct analysis *analysis) {
  struct names types = analysis->types.names;
  enum { COMPARED, FAR_OFF, TALLIES };
  int64_t(*tallies)[TALLIES] = allocate(ctx, types.count, sizeof *tallies);
  for (int64_t i = 0; i < held_count(analysis); i++) {
    const struct observation *observation = held_observation(analysis, i);
    int64_t *tally = tallies[kind_of(analysis, observation)->type_index];
    int flag = (unsigned char)observation->flag;
    if (flag != KAIROS_FLAG_USED && flag != KAIROS_FLAG_OUTLIER && flag != FLAG_IMPOSSIBLE && flag != FLAG_MERGED)
      continue;
    tally[COMPARED]++;
    tally[FAR_OFF] += is_far_off(analysis, i);
  }
  sum_over_ranks(ctx, *tallies, types.count * TALLIES);

  for (int64_t t = 0; t < types.count; t++) {
    const int64_t *tally = tallies[t];
    if (tally[COMPARED] < ENOUGH_TO_JUDGE || 2 * tally[FAR_OFF] <= tally[COMPARED]) continue;
    if (setting_is_on(analysis->settings, type_key(ctx, types.items[t], "Monitor"))) continue;
    return refuse_values(ctx, analysis, t, tally[FAR_OFF], tally[COMPARED]);
  }
  return true;
}
