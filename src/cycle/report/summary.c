/* Counts and measures what the summary shows. */
#include "report/summary.h"

#include <math.h>

#include "support/ranks.h"

/* ---- The points ---- */

/* Marks the points of a piece at which a variable has a value, and returns how many of its rows are masked. */
static int64_t mark_wet_points(struct context *ctx, const struct store *mean, int64_t piece, int64_t points,
                               bool *is_wet) {
  struct field field = open_piece(ctx, mean, piece);
  int64_t masked = 0;
  for (int64_t first = 0; first < field_size(&field); first += points)
    for (int64_t point = 0; point < points; point++) {
      bool is_masked = isnan(field_value(&field, first + point));
      is_wet[point] |= !is_masked;
      masked += is_masked;
    }
  close_piece(mean, &field);
  return masked;
}

static void count_points_of_set(struct context *ctx, const struct findings *findings, int64_t set, int64_t piece,
                                struct summary *summary) {
  const struct description *description = findings->description;
  const struct store *store = findings->analysis->maps[set].diagnostics[KAIROS_POINT_OBSERVATIONS];
  struct field observations = open_piece(ctx, store, piece);
  int64_t points = field_size(&observations);
  bool *is_wet = allocate(ctx, points, sizeof *is_wet);
  for (int64_t v = 0; v < field_count(description->ensemble); v++)
    if (description->states.items[v].set == set)
      summary->masked_rows += mark_wet_points(ctx, findings->forecast->variables[v].mean, piece, points, is_wet);

  for (int64_t point = 0; point < points; point++) {
    summary->points += is_wet[point];
    summary->unobserved_points += is_wet[point] && !(field_value(&observations, point) > 0);
  }
  release(is_wet);
  close_piece(store, &observations);
}

/* The filter's own counts would include the points at sites, and the variables that are only observed. */
static void count_points(struct context *ctx, const struct findings *findings, struct summary *summary) {
  for (int64_t set = 0; set < findings->description->states.set_count; set++)
    for (int64_t piece = 0; piece < findings->forecast->values.division->pieces; piece++)
      count_points_of_set(ctx, findings, set, piece, summary);
  sum_over_ranks(ctx, &summary->points, 1);
  sum_over_ranks(ctx, &summary->unobserved_points, 1);
  sum_over_ranks(ctx, &summary->masked_rows, 1);
}

/* ---- The variables ---- */

static struct change measure_change(struct context *ctx, const struct variable *variable, const struct store *before,
                                    const struct survey *after) {
  double largest = 0;
  for (int64_t piece = 0; piece < before->pieces; piece++) {
    struct field forecast = open_piece(ctx, before, piece);
    struct field analysis = open_piece(ctx, after->mean, piece);
    for (int64_t i = 0; i < field_size(&forecast); i++) {
      double increment = fabs(field_value(&analysis, i) - field_value(&forecast, i));
      if (increment > largest) largest = increment;
    }
    close_piece(after->mean, &analysis);
    close_piece(before, &forecast);
  }
  greatest_over_ranks(ctx, &largest, 1);

  struct extremes range = joined_extremes(after->extremes, state_levels(variable) * variable->members);
  return (struct change){range.least, range.greatest, largest, variable->units};
}

static void list_variables(struct context *ctx, const struct ensemble *ensemble, struct summary *summary) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (variable->use == ANALYSED) add_name(ctx, &summary->variables, variable->name);
    if (variable->use == FOLLOWER) add_name(ctx, &summary->followers, variable->name);
  }
}

/* ---- The observations ---- */

const char *statistic_name(kairos_type_statistic statistic) {
  static const char *const names[TYPE_STATISTICS] = {
      [KAIROS_TYPE_OBSERVATIONS] = "observations",   [KAIROS_TYPE_USED] = "used",
      [KAIROS_TYPE_FORECAST_BIAS] = "forecast_bias", [KAIROS_TYPE_FORECAST_RMS] = "forecast_rms",
      [KAIROS_TYPE_ANALYSIS_BIAS] = "analysis_bias", [KAIROS_TYPE_ANALYSIS_RMS] = "analysis_rms",
      [KAIROS_TYPE_ERROR_RATIO] = "error_ratio",     [KAIROS_TYPE_SPREAD_RATIO] = "spread_ratio"};
  return names[statistic];
}

static void list_offsets(struct context *ctx, const struct findings *findings, struct summary *summary) {
  const struct matches *matches = &findings->description->matches;
  summary->offsets = allocate(ctx, summary->types.count, sizeof *summary->offsets);
  for (int32_t k = matches->count - 1; k >= 0; k--) {
    double bias = findings->selection->offsets[k];
    if (bias != 0)
      summary->offsets[matches->items[k].type] = (struct offset){bias, matches->items[k].treatment.compared_units};
  }
}

static void count_observations(struct context *ctx, const struct findings *findings, struct summary *summary) {
  const struct flag_counts *counts = count_flags_by_type(ctx, findings->description, findings->selection->held);
  summary->counts = counts;
  double *totals = allocate(ctx, summary->types.count, sizeof *totals);
  for (int64_t t = 0; t < summary->types.count; t++)
    for (int flag = 0; flag < FLAGS; flag++) {
      summary->flags[flag] += counts[t].of[flag];
      totals[t] += (double)counts[t].of[flag];
    }

  /* The filter never saw those that were left out before it. */
  for (int s = 0; s < TYPE_STATISTICS && findings->analysis; s++)
    summary->statistics[s] = findings->analysis->statistics[s];
  summary->statistics[KAIROS_TYPE_OBSERVATIONS] = totals;
}

void summarize(struct context *ctx, const struct findings *findings, struct summary *summary) {
  const struct description *description = findings->description;
  const struct ensemble *ensemble = description->ensemble;
  const struct analysis *analysis = findings->analysis;
  summary->model = description->config->ensemble.model;
  summary->time = description->time;
  summary->record = description->record;
  summary->members = ensemble->members;
  summary->failures = description->failures;
  summary->observations = findings->table->total;
  summary->types = description->matches.types.names;
  summary->directory = findings->files->staging.directory;
  summary->results = findings->files->staging.results;
  summary->next_cutoff = NAN;
  list_variables(ctx, ensemble, summary);
  summary->learnt_from = list_learnt_paths(ctx, &findings->files->learnt);
  list_offsets(ctx, findings, summary);
  count_observations(ctx, findings, summary);
  if (!analysis) return;

  summary->next_cutoff = analysis->next_cutoff.cutoff;
  summary->next_biases = analysis->next_biases;
  summary->timings = analysis->timings;
  summary->crps = score_types(ctx, findings);
  if (analysis->impacts) summary->impacts = allocate(ctx, summary->types.count, sizeof *summary->impacts);
  summary->changes = allocate(ctx, ensemble->analysed_count, sizeof *summary->changes);
  for (int64_t v = 0; v < ensemble->analysed_count; v++)
    summary->changes[v] =
        measure_change(ctx, ensemble->variables[v], findings->forecast->variables[v].mean, &analysis->surveys[v]);
  count_points(ctx, findings, summary);
}
