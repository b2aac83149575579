/* The steps of the update. */
#include "update/update.h"

#include <math.h>

#include "predict/interpolation.h"
#include "support/ranks.h"
#include "update/bias_learning.h"
#include "update/largest_increment.h"
#include "update/parameters.h"
#include "update/recenter.h"
#include "update/repair.h"

/* ---- The analysis' predictions ---- */

static struct block interpolate_analysis(struct context *ctx, const struct description *description,
                                         const struct forecast *forecast, const struct sites *sites,
                                         const double *weights) {
  struct augmentation members_alone = {description->ensemble->members, description->control};
  int64_t bytes = sites->placed.count * members_alone.members * (int64_t)sizeof(double);
  struct block rows = new_block(ctx, forecast->values.division->scratch, bytes);
  interpolate_sites(
      ctx, &(struct prediction_order){description, sites, &forecast->values, NULL, &members_alone, weights, &rows});
  return rows;
}

/* A superobservation is predicted as in the forecast, from the sites that it was made of. */
static struct block predict_superobservations(struct context *ctx, const struct description *description,
                                              const struct forecast *forecast, const struct sites *sites,
                                              const struct selection *selection) {
  const struct recipes *recipes = &selection->recipes;
  double *weights = allocate(ctx, sites->placed.count, sizeof *weights);
  for (int64_t i = 0; i < recipes->count; i++)
    for (int32_t site = recipes->first_sites[i]; site >= 0; site = next_site(recipes, site))
      weights[site] = selection->observed.sites.items[i].row < 0;

  struct block by_site = interpolate_analysis(ctx, description, forecast, sites, weights);
  struct block rows = follow_recipes(ctx, recipes, &by_site, description->ensemble->members);
  release_block(&by_site);
  release(weights);
  return rows;
}

static struct block predict_selected(struct context *ctx, const struct description *description,
                                     const struct forecast *forecast, const struct selection *selection) {
  struct sites selected = {selection->observed.sites, selection->piece_starts, selection->metadata};
  double *weights = allocate(ctx, selected.placed.count, sizeof *weights);
  for (int64_t i = 0; i < selected.placed.count; i++) weights[i] = selected.placed.items[i].row < 0;
  struct block rows = interpolate_analysis(ctx, description, forecast, &selected, weights);
  release(weights);
  return rows;
}

static void add_site_rows(struct context *ctx, struct records sites, int64_t members, const struct block *site_rows,
                          const struct block *rows) {
  int64_t bytes = members * (int64_t)sizeof(double);
  double *row = allocate(ctx, members, sizeof *row);
  for (int64_t m = 0; m < members; m++) row[m] = NAN;

  int64_t done = 0;
  for (int64_t i = 0; i < sites.count; i++) {
    if (sites.items[i].row < 0) continue;
    if (site_rows->bytes) read_block(site_rows, done++ * bytes, bytes, row);
    write_block(rows, i * bytes, bytes, row);
  }
  release(row);
}

/* ---- What the filter makes of them ---- */

static bool take_figures(struct context *ctx, const struct filter *filter, struct analysis *analysis) {
  for (int which = 0; which < OBSERVATION_FIGURES; which++) {
    analysis->figures[which] = allocate(ctx, filter->observed->sites.count, sizeof(double));
    if (!library_ok(ctx, kairos_get_observation_diagnostic(filter->handle, which, analysis->figures[which])))
      return false;
  }
  return true;
}

static bool take_results(struct context *ctx, struct filter *filter, struct analysis *analysis) {
  if (!give_analysis_predictions(ctx, filter, &analysis->rows)) return false;
  if (!agree(ctx, take_figures(ctx, filter, analysis))) return false;

  int64_t types = filter->description->matches.types.names.count;
  for (int which = 0; which < TYPE_STATISTICS && types; which++) {
    analysis->statistics[which] = allocate(ctx, types, sizeof(double));
    if (!WITH_FILTER(ctx, kairos_get_type_statistic(filter->handle, which, analysis->statistics[which]))) return false;
  }

  struct adaptive_cutoff *next = &analysis->next_cutoff;
  *next = (struct adaptive_cutoff){NAN, NAN};
  if (filter->description->config->localization.is_adaptive &&
      !WITH_FILTER(ctx, kairos_get_cutoff(filter->handle, &next->cutoff, &next->memory)))
    return false;

  const char *timings;
  if (!WITH_FILTER(ctx, kairos_get_timings(filter->handle, &timings))) return false;
  analysis->timings = format(ctx, "%s", timings);
  return true;
}

static bool compare_with_observations(struct context *ctx, const struct description *description,
                                      const struct forecast *forecast, const struct sites *sites,
                                      const struct selection *selection, const struct pieces_outcome *outcome,
                                      struct analysis *analysis) {
  if (selection->recipes.next_sites)
    analysis->rows = predict_superobservations(ctx, description, forecast, sites, selection);
  else
    analysis->rows = predict_selected(ctx, description, forecast, selection);
  add_site_rows(ctx, selection->observed.sites, description->ensemble->members, &outcome->site_rows, &analysis->rows);
  release_block(&outcome->site_rows);

  if (!take_results(ctx, outcome->last_filter, analysis)) return false;
  close_filter(outcome->last_filter);
  return_freed_memory(forecast->values.division->scratch);
  return true;
}

static struct survey *survey_written(struct context *ctx, const struct description *description,
                                     const struct forecast *forecast) {
  const struct ensemble *ensemble = description->ensemble;
  struct survey *surveys = allocate(ctx, ensemble->variable_count, sizeof *surveys);
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    bool wants_spread = forecast->variables[v].spread != NULL;
    if (ensemble->variables[v]->use >= FOLLOWER)
      surveys[v] = survey_store(ctx, forecast->values.stores[v], description->control, wants_spread);
  }
  return surveys;
}

/* ---- The steps ---- */

static bool analyse_state(struct context *ctx, const struct description *description, const struct forecast *forecast,
                          const struct selection *selection, struct pieces_outcome *outcome) {
  const struct store **limited = keep_limited_forecasts(ctx, description, forecast);
  if (!analyse_parameters(ctx, description, forecast, &selection->observed)) return false;
  if (!analyse_pieces(ctx, description, forecast, selection, outcome)) return false;
  limit_increments(ctx, description, forecast, limited);
  return true;
}

bool update_other_time(struct context *ctx, const struct description *description, const struct forecast *forecast,
                       const struct selection *selection) {
  /* Only the state is wanted this time. */
  struct config config = *description->config;
  config.impact.is_wanted = false;
  config.output.has_analysis_departures = false;
  struct description plain = *description;
  plain.config = &config;

  struct baselines baselines = note_baselines(ctx, &description->repairs, forecast);
  struct pieces_outcome outcome;
  if (!analyse_state(ctx, &plain, forecast, selection, &outcome)) return false;
  close_filter(outcome.last_filter);
  for (const struct point_maps *maps = outcome.maps; maps < outcome.maps + description->states.set_count; maps++) {
    for (int which = 0; which < POINT_MAPS; which++) release_store(maps->diagnostics[which]);
    release_store(maps->next_inflation);
  }
  repair_analysis(ctx, &description->repairs, forecast, baselines);
  return true;
}

bool update(struct context *ctx, const struct description *description, const struct forecast *forecast,
            const struct sites *sites, const struct selection *selection, const struct analysis **result) {
  struct analysis *analysis = allocate(ctx, 1, sizeof *analysis);
  *result = analysis;

  begin_phase(ctx, "analysing");
  struct baselines baselines = note_baselines(ctx, &description->repairs, forecast);
  struct pieces_outcome outcome;
  if (!analyse_state(ctx, description, forecast, selection, &outcome)) return false;
  analysis->maps = outcome.maps;
  analysis->impacts = outcome.impacts;

  /* The departures are those of the repaired analysis. After recentring they would say nothing of this filter. */
  begin_phase(ctx, "checking the analysis");
  bool recenters = forecast->variables[0].center != NULL;
  if (!recenters) repair_analysis(ctx, &description->repairs, forecast, baselines);
  if (!compare_with_observations(ctx, description, forecast, sites, selection, &outcome, analysis)) return false;
  if (recenters && !recenter(ctx, description, forecast)) return false;
  if (recenters) repair_analysis(ctx, &description->repairs, forecast, baselines);

  if (description->config->estimates_biases)
    analysis->next_biases = learn_biases(ctx, description, forecast, selection, analysis->figures);
  analysis->surveys = survey_written(ctx, description, forecast);
  return agree(ctx, check_scratch(ctx, forecast->values.division->scratch));
}
