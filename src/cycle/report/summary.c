/* What a run decided and achieved, for the command to print. */
#include <math.h>

#include "analysis.h"

/* The library's own counts would include the points at sites, and the variables that are only observed. */
static bool count_points(struct context *ctx, const struct analysis *analysis, struct summary *summary) {
  const struct points *points = &analysis->points;
  double *observations = allocate(ctx, points->on_grids + points->at_sites, sizeof *observations);
  bool *wet = allocate(ctx, points->on_grids, sizeof *wet);
  bool ok = library_ok(ctx, kairos_get_point_diagnostic(analysis->filter, KAIROS_POINT_OBSERVATIONS, observations));
  for (const struct state *state = analysis->states; state < analysis->states + analysis->ensemble.analysed_count;
       state++) {
    const struct field *field = &state->variable->state;
    for (int64_t level = 0; level < field->levels; level++) {
      bool *rows = allocate(ctx, field->count, sizeof *rows),
           *layer = wet + state->set->first + level % state->set->layers * field->count;
      mark_wet(field, level, rows);
      for (int64_t i = 0; i < field->count; i++) layer[i] |= rows[i], summary->masked_rows += !rows[i];
      release(rows);
    }
  }
  for (int64_t p = 0; p < points->on_grids; p++) {
    summary->points += wet[p];
    summary->unobserved_points += wet[p] && !(observations[p] > 0);
  }
  sum_over_ranks(ctx, &summary->points, 1);
  sum_over_ranks(ctx, &summary->unobserved_points, 1);
  sum_over_ranks(ctx, &summary->masked_rows, 1);
  release(observations);
  release(wet);
  return agree(ctx, ok);
}

static bool find_statistics(struct context *ctx, const struct analysis *analysis, struct summary *summary) {
  struct names types = analysis->types.names;
  for (int s = 0; s < TYPE_STATISTICS && types.count; s++) {
    summary->statistics[s] = allocate(ctx, types.count, sizeof(double));
    if (!WITH_FILTER(ctx, kairos_get_type_statistic(analysis->filter, s, summary->statistics[s]))) return false;
  }
  /* The library never saw those that were left out before. */
  int64_t *counts = allocate(ctx, types.count, sizeof *counts);
  for (int64_t i = 0; i < held_count(analysis); i++)
    counts[kind_of(analysis, held_observation(analysis, i))->type_index]++;
  sum_over_ranks(ctx, counts, types.count);
  for (int64_t t = 0; t < types.count; t++) summary->statistics[KAIROS_TYPE_OBSERVATIONS][t] = (double)counts[t];
  return true;
}

struct flag_counts *count_flags_by_type(struct context *ctx, const struct analysis *analysis) {
  struct flag_counts *counts = allocate(ctx, analysis->types.names.count, sizeof *counts);
  for (int64_t i = 0; i < held_count(analysis); i++) {
    const struct observation *observation = held_observation(analysis, i);
    counts[kind_of(analysis, observation)->type_index].of[observation->flag]++;
  }
  sum_over_ranks(ctx, (int64_t *)counts, analysis->types.names.count * FLAGS);
  return counts;
}

static void list_offsets(struct context *ctx, const struct table *table, struct summary *summary) {
  summary->offsets = allocate(ctx, summary->types.count, sizeof *summary->offsets);
  for (int32_t k = table->kind_count - 1; k >= 0; k--) {
    const struct kind *kind = &table->kinds[k];
    if (kind->bias != 0) summary->offsets[kind->type_index] = (struct offset){kind->bias, kind->compared_units};
  }
}

static struct change measure_change(struct context *ctx, const struct state *state) {
  const struct field *field = &state->variable->state;
  struct field mean = new_field(ctx, field->grid, 1, field->levels, field->element);
  struct extremes *extremes = find_extremes(ctx, field, &mean);
  struct extremes range = joined_extremes(extremes, field->levels * field->members);

  double largest = 0;
  for (int64_t i = 0; i < mean.levels * mean.count; i++) {
    double increment = fabs(field_value(&mean, i) - field_value(&state->forecast_mean, i));
    if (increment > largest) largest = increment;
  }
  greatest_over_ranks(ctx, &largest, 1);
  release(extremes);
  release(mean.data);
  release(state->forecast_mean.data);
  return (struct change){range.least, range.greatest, largest, state->variable->units};
}

bool summarize(struct context *ctx, const struct analysis *analysis, bool dry_run, struct summary *summary) {
  const struct ensemble *ensemble = &analysis->ensemble;
  summary->model = setting_text(ctx, analysis->settings, "Ensemble/Model");
  summary->time = analysis->time;
  summary->record = analysis->record;
  summary->members = ensemble->members;
  summary->observations = analysis->table.total;
  summary->types = analysis->types.names;
  summary->directory = analysis->staging.directory;
  summary->results = analysis->staging.results;
  list_offsets(ctx, &analysis->table, summary);
  for (int64_t v = 0; v < ensemble->variable_count; v++)
    if (ensemble->variables[v]->use >= FOLLOWER)
      add_name(ctx, ensemble->variables[v]->use == ANALYSED ? &summary->variables : &summary->followers,
               ensemble->variables[v]->name);
  for (int64_t i = 0; i < held_count(analysis); i++) summary->flags[held_observation(analysis, i)->flag]++;
  sum_over_ranks(ctx, summary->flags, FLAGS);
  if (analysis->sites.impacts) summary->impacts = allocate(ctx, summary->types.count + 1, sizeof *summary->impacts);
  summary->next_cutoff = NAN;
  if (!dry_run && setting_is_on(analysis->settings, "Localization/Adaptive") &&
      !WITH_FILTER(ctx, kairos_get_cutoff(analysis->filter, &summary->next_cutoff, &(double){0})))
    return false;
  if (dry_run) return true;

  summary->changes = allocate(ctx, ensemble->analysed_count, sizeof *summary->changes);
  for (int64_t v = 0; v < ensemble->analysed_count; v++)
    summary->changes[v] = measure_change(ctx, &analysis->states[v]);
  return find_statistics(ctx, analysis, summary) && count_points(ctx, analysis, summary);
}
