#include <math.h>
#include <string.h>

#include "cycle/analysis.h"
#include "io/ensemble/describe.h"
#include "io/ensemble/read.h"
#include "io/ensemble/recognize.h"
#include "model/preset.h"

/* ---- The files ---- */

void warn_of_ignored_model(struct context *ctx, const struct analysis *analysis) {
  const struct variable *source = analysis->reference ? level_source(analysis->reference->quantity) : NULL;
  if (setting_text(ctx, analysis->settings, "Ensemble/Model") || !(analysis->interpolates || analysis->vertical))
    return;
  const char *model = model_of(ctx, &analysis->ensemble);
  bool by_hand = analysis->own_levels || setting_text(ctx, analysis->settings, "Derived") ||
                 setting_list(ctx, analysis->settings, "Ensemble/Coordinates").count == 3;
  if (model && !same_text(model, GENERAL_PRESET) && !by_hand)
    warn(
        ctx,
        "these look like files of %s, whose vertical coordinate, land mask or variables may not be what they seem; set "
        "Ensemble/Model to %s, or to None",
        model, model);
  else if (source && source->axis.formula_terms && !analysis->own_levels)
    warn(ctx,
         "the levels of %s have formula_terms, which are ignored, so %s is taken to be the same in every column; set "
         "Ensemble/Model to " GENERAL_PRESET ", or to None",
         source->name, source->axis.name ? source->axis.name : "a level");
  if (analysis->ensemble.has_rotated_pole && !analysis->ensemble.unrotates && analysis->ensemble.grids[0]->sphere)
    warn(ctx, "the grid's rotated pole is ignored; set Ensemble/Model to " GENERAL_PRESET
              ", or to None if the observations are rotated too");
}

/* Of the first member, over all ranks: the values that are masked, and those that are 0. */
static void count_blanks(struct context *ctx, const struct field *field, int64_t counts[2]) {
  counts[0] = counts[1] = 0;
  for (int64_t i = 0; i < field->levels * field->count; i++)
    counts[0] += isnan(field_value(field, i)) != 0, counts[1] += field_value(field, i) == 0;
  sum_over_ranks(ctx, counts, 2);
}

/* The name of an array beside the variable, or in a grid file, that would mask some of it; or NULL. */
static bool find_unused_mask(struct context *ctx, struct ensemble *ensemble, const struct variable *variable,
                             const char **found) {
  for (int64_t f = -1; f < ensemble->grid_files.count && !*found; f++) {
    struct names names =
        array_names(ctx, f < 0 ? variable->storage->array->dataset : ensemble->grid_files.items[f].dataset, "");
    for (int64_t n = 0; n < names.count && !*found; n++) {
      struct variable *mask;
      int64_t counts[2];
      if (!(strcasestr(names.items[n], "mask") || is_one_of(names.items[n], "wet|kmt")) ||
          known_variable(ensemble, names.items[n]) ||
          !describe_companion(ctx, ensemble, variable, &ensemble->grid_files, names.items[n],
                              variable->level_count == 1, &mask) ||
          !mask)
        continue;
      if (!agree(ctx, read_variable(ctx, mask))) return false;
      count_blanks(ctx, &mask->state, counts);
      release(mask->state.data);
      if (counts[0] + counts[1] > 0) *found = names.items[n];
    }
  }
  return true;
}

bool warn_of_ignored_mask(struct context *ctx, struct analysis *analysis) {
  struct ensemble *ensemble = &analysis->ensemble;
  struct names asked = {0};
  for (int64_t s = 0; s < analysis->state_count; s++) {
    const struct variable *variable = analysis->states[s].variable;
    const char *named = setting_text(ctx, analysis->settings, variable_key(ctx, variable->name, "Mask")), *mask = NULL;
    const char *shape = format(ctx, "%s%s", variable->storage->array->path, shape_text(ctx, variable->storage->array));
    int64_t counts[2];
    if (!named) named = setting_text(ctx, analysis->settings, "Ensemble/Mask");
    if (variable->has_mask || is_one_of(named, "None") || find_name(asked, shape) >= 0) continue;
    add_name(ctx, &asked, shape);
    count_blanks(ctx, &variable->state, counts);
    if (counts[0] > 0) continue;
    if (!find_unused_mask(ctx, ensemble, variable, &mask)) return false;
    if (mask)
      warn(ctx, "the files have the mask %s, but no value of %s is masked; set Ensemble/Mask to %s, or to None", mask,
           variable->name, mask);
    else if (named && counts[1] > 0)
      warn(ctx,
           "%s has zeros that may be land, and the files lack the means for its mask, %s; set Ensemble/Grid File, or "
           "Ensemble/Mask to None",
           variable->name, named);
    if (mask || (named && counts[1] > 0)) break;
  }
  return true;
}

static void warn_of_jumping_weights(struct context *ctx, const struct analysis *analysis) {
  const kairos_parameters *settings = analysis->settings;
  bool boxcar = setting_is(ctx, settings, "Localization/Taper", "Boxcar");
  if (setting_number(settings, "Localization/Weight Spacing", 0) > 0 &&
      (boxcar || setting_text(ctx, settings, "Localization/Max Observations")))
    warn(ctx, "with %s the weights jump from place to place, so Localization/Weight Spacing interpolates them poorly",
         boxcar ? "Taper: Boxcar" : "Max Observations");
}

/* ---- The observations ---- */

static const char *const advice[FLAGS] = {
    [KAIROS_FLAG_NO_VALUE] = "check the value column, or set Observations/Columns/Value",
    [KAIROS_FLAG_NO_PREDICTION] = "check the positions against the land mask, any hofx columns, and Observations/Reach",
    [KAIROS_FLAG_OUTLIER] = "check the units, and Outlier Threshold",
    [FLAG_QC] = "Observations/Max QC lets higher flags pass",
    [FLAG_OUTSIDE] = "check the positions, the units of the levels, Ensemble/Model and Observations/Reach",
    [FLAG_NO_POSITION] = "check the columns of the position, or set Observations/Columns",
    [FLAG_NO_LEVEL] =
        "each needs a level, pressure, height or depth that the ensemble has; Ensemble/Model or Derived can define one",
    [FLAG_NO_VARIABLE] = "set Observation Types/NAME/Variable, or Ensemble/Model",
    [FLAG_NO_TIME] = "check the time column, or set Observations/Columns/Time",
    [FLAG_OUTSIDE_WINDOW] = "check Observations/Window, and the times' zone and calendar",
    [FLAG_OUTSIDE_TIMES] = "Linear needs the members before and after each; see Ensemble/Other Times"};

static int commonest_reason(const int64_t *flags) {
  int commonest = KAIROS_FLAG_NO_VALUE;
  for (int flag = 0; flag < FLAGS; flag++)
    if (advice[flag] && flags[flag] > flags[commonest]) commonest = flag;
  return commonest;
}

enum { MOST_WARNED = 8 };

static void warn_of_unused(struct context *ctx, const struct analysis *analysis, const struct summary *summary) {
  const struct table *table = &analysis->table;
  struct names types = analysis->types.names;
  int64_t kept = summary->flags[KAIROS_FLAG_USED] + summary->flags[KAIROS_FLAG_MONITORED];
  int64_t total =
      table->total - summary->flags[FLAG_DUPLICATE] - summary->flags[FLAG_THINNED] - summary->flags[FLAG_MERGED];
  int64_t(*flags)[FLAGS] = allocate(ctx, types.count, sizeof *flags);
  for (int64_t i = 0; i < held_count(analysis); i++)
    flags[kind_of(analysis, held_observation(analysis, i))->type_index][held_observation(analysis, i)->flag]++;
  sum_over_ranks(ctx, *flags, types.count * FLAGS);
  int reason = commonest_reason(summary->flags);
  if (table->total == 0) warn_gravely(ctx, "there are no observations");
  if (total > 0 && kept * 10 <= total)
    warn_gravely(ctx, "%lld of %lld observations were skipped, most often as \"%s\" (%lld); %s",
                 (long long)(total - kept), (long long)table->total, flag_name(reason),
                 (long long)summary->flags[reason], advice[reason]);
  struct names unused[FLAGS] = {0};
  for (int64_t t = 0; t < types.count && (kept > 0 || types.count > 1); t++)
    if (!flags[t][KAIROS_FLAG_USED] && !flags[t][KAIROS_FLAG_MONITORED] &&
        !setting_is_on(analysis->settings, type_key(ctx, types.items[t], "Monitor")))
      add_name(ctx, &unused[commonest_reason(flags[t])], types.items[t]);
  for (int flag = 0; flag < FLAGS; flag++)
    if (unused[flag].count)
      warn(ctx, "no observation of the type%s %s was used, most often as \"%s\"; %s", unused[flag].count > 1 ? "s" : "",
           list_names(ctx, unused[flag]), flag_name(flag), advice[flag]);
}

/* Departures count in the root of the error variance plus the forecast's. */
enum { FAR = 5, GROSS = 30 };
enum { USED, BEYOND_FAR, BEYOND_GROSS, MOVABLE, MOVED, TALLIES };

static bool tally_departures(struct context *ctx, const struct analysis *analysis, int64_t (*tallies)[TALLIES]) {
  const struct sites *sites = &analysis->sites;
  double *before = allocate(ctx, 3 * sites->count, sizeof *before), *spread = before + sites->count,
         *after = spread + sites->count;
  bool ok = library_ok(ctx, kairos_get_observation_diagnostic(analysis->filter, KAIROS_FORECAST_DEPARTURE, before)) &&
            library_ok(ctx, kairos_get_observation_diagnostic(analysis->filter, KAIROS_FORECAST_SPREAD, spread)) &&
            library_ok(ctx, kairos_get_observation_diagnostic(analysis->filter, KAIROS_ANALYSIS_DEPARTURE, after));
  for (int64_t i = 0; ok && i < sites->count; i++) {
    const struct observation *site = &sites->observations[i];
    const struct kind *kind = kind_of(analysis, site);
    if (site->flag != KAIROS_FLAG_USED) continue;
    int64_t *tally = tallies[kind->type_index];
    double error = site->numbers[OBS_ERROR], size = fabs(before[i]) / sqrt(error * error + spread[i] * spread[i]);
    double rounding = 1e-7 * fabs(site->numbers[OBS_VALUE] - before[i]);
    bool follows = kind->has_predictions || draws_on(kind->observable->quantity, ANALYSED);
    tally[USED]++, tally[BEYOND_FAR] += size > FAR, tally[BEYOND_GROSS] += size > GROSS;
    tally[MOVABLE] += fabs(before[i]) > 100 * rounding;
    tally[MOVED] +=
        spread[i] > 1e-6 * rounding && (!follows || !(fabs(after[i] - before[i]) <= fmin(rounding, 1e-3 * spread[i])));
  }
  release(before);
  sum_over_ranks(ctx, *tallies, analysis->types.names.count * TALLIES);
  return agree(ctx, ok);
}

static bool warn_of_departures(struct context *ctx, const struct analysis *analysis, const struct summary *summary) {
  struct names types = analysis->types.names, idle = {0};
  int64_t(*tallies)[TALLIES] = allocate(ctx, types.count, sizeof *tallies), warned = 0, movable = 0;
  if (!tally_departures(ctx, analysis, tallies)) return false;
  for (int64_t t = 0; t < types.count; t++) {
    const int64_t *tally = tallies[t];
    movable += tally[MOVABLE];
    if (tally[MOVABLE] && !tally[MOVED]) add_name(ctx, &idle, types.items[t]);
    if (2 * tally[BEYOND_FAR] > tally[USED] && warned++ < MOST_WARNED)
      warn(ctx,
           "the departures of %lld of %lld observations of the type %s are over %d times what their errors and the "
           "spread allow; "
           "check their units and that the variable means the same, and set Ensemble/Model or Derived if it does not",
           (long long)tally[BEYOND_FAR], (long long)tally[USED], types.items[t], FAR);
    else if (tally[BEYOND_GROSS] && warned++ < MOST_WARNED)
      warn(ctx,
           "the departures of %lld of %lld observations of the type %s are over %d times what their errors and the "
           "spread allow; "
           "Outlier Threshold rejects such",
           (long long)tally[BEYOND_GROSS], (long long)tally[USED], types.items[t], GROSS);
  }
  if (!summary->flags[KAIROS_FLAG_USED]) return true;
  if (summary->points > 0 && summary->unobserved_points == summary->points)
    warn_gravely(ctx, "the observations move nothing, as none is within Localization/Cutoff%s of any point",
                 analysis->vertical ? " and Vertical Cutoff" : "");
  else if (idle.count)
    warn(ctx,
         "the observations of the type%s %s move nothing; check that the members differ there, Localization/Cutoff and "
         "any Vertical Cutoff",
         idle.count > 1 ? "s" : "", list_names(ctx, idle));
  else if (movable && !analysis->changed)
    warn_gravely(ctx, "the observations move nothing; check that the members of Ensemble/Variables differ");
  return true;
}

bool warn_of_outcome(struct context *ctx, const struct analysis *analysis, bool dry_run,
                     const struct summary *summary) {
  warn_of_jumping_weights(ctx, analysis);
  warn_of_unused(ctx, analysis, summary);
  return dry_run || warn_of_departures(ctx, analysis, summary);
}
