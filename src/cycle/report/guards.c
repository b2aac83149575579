/* Warnings of a run that is right, but achieves less than was probably meant. */
#include <math.h>

#include "analysis.h"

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
    [FLAG_OUTSIDE_TIMES] = "Linear needs the members before and after each; see Ensemble/Other Times",
    [FLAG_NO_ERROR] = "check the error column, or set Observation Types/NAME/Error",
    [FLAG_IMPOSSIBLE] = "check the units, which Observation Types/NAME/Units can state",
    [FLAG_FAR_FROM_GROUND] = "check the stations' elevations, and Observations/Max Elevation Difference"};

static int commonest_reason(const int64_t *flags) {
  int commonest = KAIROS_FLAG_NO_VALUE;
  for (int flag = 0; flag < FLAGS; flag++)
    if (advice[flag] && flags[flag] > flags[commonest]) commonest = flag;
  return commonest;
}

static const char *files_of_types(struct context *ctx, const struct table *table, struct names types) {
  struct name_index sought = {0};
  struct name_index paths = {0};
  for (int64_t t = 0; t < types.count; t++) enter_name(ctx, &sought, types.items[t]);
  for (int32_t k = 0; k < table->kind_count; k++)
    if (look_up_index(&sought, table->kinds[k].type) >= 0) enter_name(ctx, &paths, table->kinds[k].source->path);
  return list_names(ctx, paths.names);
}

static void warn_of_unused(struct context *ctx, const struct analysis *analysis, const struct summary *summary) {
  const struct table *table = &analysis->table;
  struct names types = analysis->types.names;
  int64_t kept = summary->flags[KAIROS_FLAG_USED] + summary->flags[KAIROS_FLAG_MONITORED];
  int64_t total =
      table->total - summary->flags[FLAG_DUPLICATE] - summary->flags[FLAG_THINNED] - summary->flags[FLAG_MERGED];
  const struct flag_counts *flags = count_flags_by_type(ctx, analysis);
  int reason = commonest_reason(summary->flags);
  if (table->total == 0) warn_gravely(ctx, "there are no observations");
  if (total > 0 && kept * 10 <= total)
    warn_gravely(ctx, "%lld of %lld observations were skipped, most often as \"%s\" (%lld); %s",
                 (long long)(total - kept), (long long)table->total, flag_name(reason),
                 (long long)summary->flags[reason], advice[reason]);
  struct names unused[FLAGS] = {0};
  for (int64_t t = 0; t < types.count && (kept > 0 || types.count > 1); t++)
    if (!flags[t].of[KAIROS_FLAG_USED] && !flags[t].of[KAIROS_FLAG_MONITORED] &&
        !setting_is_on(analysis->settings, type_key(ctx, types.items[t], "Monitor")))
      add_name(ctx, &unused[commonest_reason(flags[t].of)], types.items[t]);
  for (int flag = 0; flag < FLAGS; flag++)
    if (unused[flag].count)
      warn(ctx, "no observation of the type%s %s was used, most often as \"%s\"; %s (see %s)",
           unused[flag].count > 1 ? "s" : "", list_names(ctx, unused[flag]), flag_name(flag), advice[flag],
           files_of_types(ctx, table, unused[flag]));
}

/* Of the observations that were used: those that differ from the forecast, and those that the analysis came nearer to.
 */
enum { MOVABLE, MOVED, TALLIES };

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
    double rounding = 1e-7 * fabs(site->numbers[OBS_VALUE] - before[i]);
    bool follows = kind->has_predictions || draws_on(kind->observable->quantity, ANALYSED);
    tally[MOVABLE] += fabs(before[i]) > 100 * rounding;
    tally[MOVED] +=
        spread[i] > 1e-6 * rounding && (!follows || !(fabs(after[i] - before[i]) <= fmin(rounding, 1e-3 * spread[i])));
  }
  release(before);
  sum_over_ranks(ctx, *tallies, analysis->types.names.count * TALLIES);
  return agree(ctx, ok);
}

static bool has_increments(const struct summary *summary) {
  for (int64_t v = 0; v < summary->variables.count; v++)
    if (summary->changes[v].largest_increment > 0) return true;
  return false;
}

static bool warn_of_idle_types(struct context *ctx, const struct analysis *analysis, const struct summary *summary) {
  struct names types = analysis->types.names, idle = {0};
  int64_t(*tallies)[TALLIES] = allocate(ctx, types.count, sizeof *tallies), movable = 0;
  if (!tally_departures(ctx, analysis, tallies)) return false;
  for (int64_t t = 0; t < types.count; t++) {
    const int64_t *tally = tallies[t];
    movable += tally[MOVABLE];
    if (tally[MOVABLE] && !tally[MOVED]) add_name(ctx, &idle, types.items[t]);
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
  else if (movable && !has_increments(summary))
    warn_gravely(ctx, "the observations move nothing; check that the members of Ensemble/Variables differ");
  return true;
}

bool warn_of_outcome(struct context *ctx, const struct analysis *analysis, bool dry_run,
                     const struct summary *summary) {
  warn_of_jumping_weights(ctx, analysis);
  warn_of_unused(ctx, analysis, summary);
  return dry_run || warn_of_idle_types(ctx, analysis, summary);
}
