/* Counts each type's outliers and impossible values. */
#include "select/gross_errors.h"

#include "support/ranks.h"

/* A user's lower threshold may reject much of a sound type, so it says nothing of the type's units. */
#define GROSS_THRESHOLD 10

static bool refuse_values(struct context *ctx, const struct description *description, struct records held,
                          const bool *is_far_off, int64_t type, int64_t far_off, int64_t compared) {
  const struct observation *first = NULL;
  for (int64_t i = 0; i < held.count; i++) {
    const struct observation *observation = &held.items[i];
    if (!is_far_off[i] || match_of(description, observation)->type != type) continue;
    if (!first || observation->id < first->id) first = observation;
  }

  if (first) {
    const char *name = description->matches.types.names.items[type];
    const char *units = match_of(description, first)->treatment.compared_units;
    record_failure(
        ctx,
        "the value %g%s%s is far from what the members allow, as are most of the type %s (%lld of %lld); check "
        "their units, which %s can state, and their errors; or raise Outlier Threshold if they are right",
        first->numbers[OBS_VALUE], units ? " " : "", units ? units : "", name, (long long)far_off, (long long)compared,
        type_key(ctx, name, "Units"));
  }
  return refuse_at(ctx, description, first);
}

static bool mark_far_off(struct context *ctx, const struct description *description, const struct forecast *forecast,
                         const struct observed *observed, struct records held, bool *is_far_off) {
  for (int64_t i = 0; i < held.count; i++)
    is_far_off[i] = held.items[i].flag == FLAG_IMPOSSIBLE || held.items[i].flag == KAIROS_FLAG_OUTLIER;
  if (description->config->outlier_threshold >= GROSS_THRESHOLD) return true;

  struct verdicts verdicts;
  if (!screen(ctx, description, forecast, observed, (struct screening){GROSS_THRESHOLD}, &verdicts)) return false;
  for (int64_t i = 0; i < observed->sites.count; i++) is_far_off[i] = verdicts.flags[i] == KAIROS_FLAG_OUTLIER;
  release_verdicts(verdicts);
  return true;
}

bool check_gross_errors(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        const struct observed *observed, struct records held) {
  struct names types = description->matches.types.names;
  bool *is_far_off = allocate(ctx, held.count, sizeof *is_far_off);
  if (!mark_far_off(ctx, description, forecast, observed, held, is_far_off)) return false;

  enum { COMPARED, FAR_OFF, TALLIES };
  int64_t(*tallies)[TALLIES] = allocate(ctx, types.count, sizeof *tallies);
  for (int64_t i = 0; i < held.count; i++) {
    int flag = (unsigned char)held.items[i].flag;
    if (flag != KAIROS_FLAG_USED && flag != KAIROS_FLAG_OUTLIER && flag != FLAG_IMPOSSIBLE && flag != FLAG_MERGED)
      continue;
    int64_t *tally = tallies[match_of(description, &held.items[i])->type];
    tally[COMPARED]++;
    tally[FAR_OFF] += is_far_off[i];
  }
  sum_over_ranks(ctx, *tallies, types.count * TALLIES);

  for (int64_t t = 0; t < types.count; t++) {
    const int64_t *tally = tallies[t];
    if (tally[COMPARED] < ENOUGH_TO_JUDGE || 2 * tally[FAR_OFF] <= tally[COMPARED]) continue;
    if (config_of_type(description->config, types.items[t])->is_monitored) continue;
    return refuse_values(ctx, description, held, is_far_off, t, tally[FAR_OFF], tally[COMPARED]);
  }
  release(is_far_off);
  return true;
}
