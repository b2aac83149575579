#include "analysis.h"
#include "config/filter_settings.h"
#include "observations/files.h"
#include "output/copies.h"
#include "output/restart.h"
#include "soundness.h"
#include "state/files/members.h"
#include "state/files/recognize.h"
#include "state/values/column.h"
#include "state/values/read.h"
#include "support/paths.h"

static bool is_in_memory(const struct analysis *analysis) {
  return analysis->ensemble.variables[0]->storage->array->dataset->given != NULL;
}

static bool check_member_count(struct context *ctx, const struct ensemble *ensemble) {
  const struct storage *storage = ensemble->variables[0]->storage;
  double expected = setting_number(ensemble->config->settings, "Ensemble/Members", (double)ensemble->members);

  return expected == (double)ensemble->members ||
         fail(ctx, "Ensemble/Members is %.0f, but there are %lld, in %s", expected, (long long)ensemble->members,
              list_names(ctx, member_paths(ctx, storage)));
}

/* Unless the settings name a model, the files have to be opened once without its preset, to see which it is. */
static bool choose_model(struct context *ctx, struct analysis *analysis) {
  struct ensemble *ensemble = &analysis->ensemble;
  if (!read_config(ctx, analysis->settings, NULL, false, &ensemble->config)) return false;
  ensemble->source = ensemble->config->ensemble.files;
  analysis->names_model = ensemble->config->ensemble.model != NULL;
  if (!analysis->names_model &&
      !(find_ensemble_files(ctx, ensemble) &&
        open_files(ctx, ensemble, &ensemble->config->ensemble.grid_files, &ensemble->grid_files)))
    return false;
  if (!adopt_model(ctx, analysis->settings, ensemble, &analysis->config)) return false;
  ensemble->config = analysis->config;
  ensemble->source = analysis->config->ensemble.files;
  ensemble->wanted = analysis->config->ensemble.variables;
  analysis->settings = (kairos_parameters *)analysis->config->settings;
  analysis->physics = read_physics_catalog(ctx, analysis->config);
  return true;
}

static bool open_members(struct context *ctx, struct analysis *analysis) {
  struct ensemble *ensemble = &analysis->ensemble;
  begin_phase(ctx, "opening the files");

  if (!choose_model(ctx, analysis)) return false;
  ensemble->takes_last_time = true;
  ensemble->may_be_single = setting_text(ctx, analysis->settings, "Static/Files") != NULL;
  analysis->reach = setting_is(ctx, analysis->settings, "Observations/Reach", "Cell");
  if (!open_ensemble(ctx, ensemble) || !check_member_count(ctx, ensemble)) return false;
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    if ((dataset && dataset->given) != is_in_memory(analysis))
      return fail(ctx, "Ensemble/Files names both files and data sets in memory");
  }
  return !is_in_memory(analysis) || ctx->ranks == 1 || fail(ctx, "an ensemble in memory is analysed by one rank");
}

static bool plan_output(struct context *ctx, struct analysis *analysis, const struct request *request) {
  static const char *const input_keys[] = {
      "Ensemble/Grid File",    "Ensemble/Center Files",  "Ensemble/Other Times",     "Static/Files",
      "Impact/Forecast Files", "Impact/Reference Files", "Impact/Verification Files"};
  static const char *const learnt[] = {"Inflation", "Cutoff"};
  const kairos_parameters *settings = analysis->settings;
  struct names inputs = {0};
  for (int64_t f = 0; f < analysis->ensemble.files.count && !is_in_memory(analysis); f++)
    add_name(ctx, &inputs, analysis->ensemble.files.items[f].path);
  struct names results = paths_below_common_folder(ctx, inputs);
  const int64_t member_files = inputs.count;
  add_name(ctx, &results, DIAGNOSTICS_FILE);
  if (setting_is_on(settings, "Inflation/Adaptive")) add_name(ctx, &results, INFLATION_FILE);
  if (setting_is_on(settings, "Localization/Adaptive")) add_name(ctx, &results, CUTOFF_FILE);
  if (setting_is_on(settings, "Output/Increments")) add_name(ctx, &results, INCREMENTS_FILE);
  if (setting_is_on(settings, "Output/Feedback")) name_feedback(ctx, analysis, &results);
  if (request->configuration) add_name(ctx, &inputs, request->configuration);
  const char *preset = setting_text(ctx, settings, "Ensemble/Model");
  if (preset && real_path(ctx, preset) && !is_folder(ctx, preset)) add_name(ctx, &inputs, preset);
  for (int64_t f = 0; f < analysis->observation_files.count; f++)
    add_name(ctx, &inputs, analysis->observation_files.items[f]);
  bool ok = true;
  for (int k = 0; ok && k < LENGTH(learnt); k++) {
    const char *path;
    ok = find_learnt_file(ctx, settings, learnt[k], &path) &&
         (!path || expand_pattern(ctx, format(ctx, "Ensemble/%s File", learnt[k]), path, &inputs));
  }
  for (int k = 0; ok && k < LENGTH(input_keys); k++) {
    struct names patterns = setting_list(ctx, settings, input_keys[k]);
    for (int64_t p = 0; ok && p < patterns.count; p++)
      ok = expand_pattern(ctx, input_keys[k], patterns.items[p], &inputs);
  }
  const char *directory = setting_text(ctx, settings, "Output/Directory");
  return agree(ctx, ok) && plan_staging(ctx, directory ? directory : ".", results, inputs, &analysis->staging) &&
         (request->dry_run || (begin_staging(ctx, &analysis->staging) &&
                               begin_copies(ctx, &analysis->staging, (struct names){member_files, inputs.items})));
}

static bool read_table(struct context *ctx, struct analysis *analysis) {
  struct table *table = &analysis->table;
  begin_phase(ctx, "reading observations");
  if (!agree(ctx, read_window(ctx, analysis) && find_analysed_time(ctx, analysis))) return false;
  *table = new_table(ctx, analysis->config, analysis->ensemble.grids[0]->sphere, analysis->ensemble.members);
  table->checks_times |= !isnan(analysis->time);
  if (!read_observation_files(ctx, analysis->observation_files, table)) return false;
  return choose_record(ctx, analysis);
}

/* Decides what is read, and which rank holds it. */
static bool lay_out(struct context *ctx, struct analysis *analysis, struct summary *summary) {
  begin_phase(ctx, "dividing the work");
  if (!agree(ctx, find_rules(ctx, analysis) && find_observables(ctx, analysis) && settle_localization(ctx, analysis) &&
                      place_variables(ctx, analysis) && settle_times(ctx, analysis) &&
                      plan_reductions(ctx, analysis)) ||
      !match_observations(ctx, analysis) || !check_swapped_positions(ctx, analysis) || !check_errors(ctx, analysis))
    return false;
  recognize_variables(ctx, analysis);
  find_freezing_points(ctx, analysis);
  if (!agree(ctx, find_masks(ctx, analysis) && check_names(ctx, analysis)) || !apply_window(ctx, analysis))
    return false;
  recognize_variables(ctx, analysis); /* again, for those that the freezing points and the masks have added */
  divide_grids(ctx, analysis);
  summary->memory = estimate_memory(ctx, analysis);
  if (!agree(ctx, check_memory(ctx, analysis->largest_share, "a rank's share of the ensemble"))) return false;
  send_observations(ctx, analysis);
  return true;
}

static bool read_state(struct context *ctx, struct analysis *analysis) {
  const struct rules all[] = {analysis->masks, analysis->followers, analysis->ratios, analysis->conditions,
                              analysis->freezing};
  begin_phase(ctx, "reading the ensemble");
  if (!read_ensemble(ctx, &analysis->ensemble)) return false;
  for (int r = 0; r < LENGTH(all); r++)
    for (int64_t i = 0; i < all[r].count; i++)
      want_own_columns(ctx, all[r].items[i].quantity, all[r].items[i].variable->grid);
  for (int64_t s = 0; s < analysis->points.set_count; s++)
    want_own_columns(ctx, analysis->points.sets[s].levels, analysis->points.sets[s].variable->grid);
  for (const struct state *state = analysis->states; state < analysis->states + analysis->state_count; state++)
    want_own_columns(ctx, state->levels, state->variable->grid);
  want_site_columns(ctx, analysis);
  want_level_columns(ctx, analysis);
  update_halos(ctx, &analysis->ensemble);
  apply_masks(ctx, analysis);
  if (!find_land(ctx, analysis)) return false;
  if (analysis->masks.count) update_halos(ctx, &analysis->ensemble);
  return true;
}

/* Refuses unsound members, and gives the filter the bounds that suit the forecast. */
static bool check_state(struct context *ctx, struct analysis *analysis) {
  const struct ensemble *ensemble = &analysis->ensemble;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    struct variable *variable = ensemble->variables[v];
    const struct field *field = &variable->state;
    if (!is_field_of_members(variable)) continue;
    struct field *mean = v < ensemble->analysed_count ? &analysis->states[v].forecast_mean : NULL;
    if (mean) *mean = new_field(ctx, field->grid, 1, field->levels, field->element);
    struct extremes *extremes = find_extremes(ctx, field, mean);
    if (!check_members(ctx, analysis->settings, variable, extremes)) return false;
    if (!set_default_bounds(ctx, analysis, variable, joined_extremes(extremes, field->levels * field->members)))
      return false;
    release(extremes);
  }
  return check_positions(ctx, ensemble) && reconfigure_filter(ctx, analysis->settings, analysis->filter);
}

static bool select_sites(struct context *ctx, struct analysis *analysis) {
  begin_phase(ctx, "selecting observations");
  find_site_levels(ctx, analysis);
  flag_distant_stations(ctx, analysis);
  if (!match_times(ctx, analysis)) return false;
  find_duplicates(ctx, analysis);
  if (!remove_biases(ctx, analysis)) return false;
  flag_impossible_values(ctx, analysis);
  reduce_sites(ctx, analysis);
  set_aside(analysis);
  return true;
}

static bool set_up_filter(struct context *ctx, struct analysis *analysis) {
  begin_phase(ctx, "setting up the filter");
  return set_points(ctx, analysis) && set_mesh(ctx, analysis) && set_error_correlations(ctx, analysis) &&
         restore_inflation(ctx, analysis) && restore_cutoff(ctx, analysis) && set_levels(ctx, analysis) &&
         set_static_ensemble(ctx, analysis) && prepare_update(ctx, analysis);
}

static bool heed_warnings(struct context *ctx, const struct request *request) {
  return !request->strict || !ctx->warnings ||
         fail(ctx, "the run is strict, and there %s", ctx->warnings == 1 ? "was a warning" : "were warnings");
}

static bool write_results(struct context *ctx, struct analysis *analysis, const struct request *request,
                          const struct summary *summary) {
  begin_phase(ctx, "writing the analysis");
  if (!write_members(ctx, &analysis->ensemble, is_in_memory(analysis) ? NULL : &analysis->staging) ||
      !heed_warnings(ctx, request))
    return false;
  begin_phase(ctx, "writing diagnostics");
  if (!write_diagnostics(ctx, analysis, summary, request->timings) || !write_feedback(ctx, analysis) ||
      (setting_is_on(analysis->settings, "Inflation/Adaptive") && !save_inflation(ctx, analysis)) ||
      (setting_is_on(analysis->settings, "Localization/Adaptive") && !save_cutoff(ctx, analysis)) ||
      (setting_is_on(analysis->settings, "Output/Increments") && !write_increments(ctx, analysis)))
    return false;
  begin_phase(ctx, "flushing to disk");
  return publish(ctx, &analysis->staging);
}

static void destroy_filter(void *handle) { kairos_destroy(handle); }

bool run_cycle(struct context *ctx, const struct request *request, struct summary *summary) {
  struct analysis *analysis = allocate(ctx, 1, sizeof *analysis);
  analysis->settings = request->settings;
  analysis->record = -1;
  *summary = (struct summary){0};
  close_later(ctx, destroy_filter, (void *)&analysis->filter);
  if (!agree(ctx, open_members(ctx, analysis) &&
                      find_observation_files(ctx, analysis->config, &analysis->observation_files)) ||
      !plan_output(ctx, analysis, request) || !read_table(ctx, analysis) || !lay_out(ctx, analysis, summary) ||
      !create_filter(ctx, analysis->settings, &analysis->filter) || !read_state(ctx, analysis) ||
      !check_state(ctx, analysis) || !select_sites(ctx, analysis) || !set_up_filter(ctx, analysis) ||
      !heed_warnings(ctx, request))
    return false;
  begin_phase(ctx, "analysing");
  if (!update_ensemble(ctx, analysis, request->dry_run) || !check_gross_errors(ctx, analysis) ||
      !summarize(ctx, analysis, request->dry_run, summary) ||
      !warn_of_outcome(ctx, analysis, request->dry_run, summary) || !heed_warnings(ctx, request) ||
      (!request->dry_run && !write_results(ctx, analysis, request, summary)))
    return false;
  begin_phase(ctx, NULL);
  if (request->timings && !request->dry_run &&
      !WITH_FILTER(ctx, kairos_get_timings(analysis->filter, &summary->timings)))
    return false;
  return true;
}
