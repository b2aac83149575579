/* kairos analyze CONFIG */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/commands.h"
#include "command/ensemble/read.h"
#include "command/output/output.h"
#include "command/support/paths.h"
#include "command/support/progress.h"
#include "command/support/ranks.h"

bool apply_overrides(struct names overrides, kairos_parameters *settings) {
  for (int64_t i = 0; i < overrides.count; i++) {
    char *value = format("%s", overrides.items[i]), *key = trim(strsep(&value, "="));
    if (!library_ok(kairos_parameters_set(settings, key, value)))
      return fail("--set %s: %s", overrides.items[i], failure_message());
  }
  return true;
}

/* The configuration's paths are relative to it, so the run moves there. */
static bool read_settings(const struct options *options, kairos_parameters **settings) {
  const char *path = options->operands.items[0];
  return check_regular_file(path) && library_ok(kairos_parameters_read(path, settings)) &&
         apply_overrides(options->overrides, *settings) &&
         (chdir(parent_of(path)) == 0 || fail_on_file(parent_of(path), "enter the folder"));
}

static bool plan_output(const struct analysis *analysis, const char *configuration, struct staging *staging) {
  static const char *const input_keys[] = {"Observations/Files", "Ensemble/Grid File", "Ensemble/Center Files",
                                           "Ensemble/Inflation File"};
  const kairos_parameters *settings = analysis->settings;
  struct names inputs = {0};
  for (int64_t f = 0; f < analysis->ensemble.file_count; f++) add_name(&inputs, analysis->ensemble.files[f].path);
  struct names results = paths_below_common_folder(inputs);
  add_name(&results, DIAGNOSTICS_FILE);
  if (setting_is_on(settings, "Inflation/Adaptive")) add_name(&results, INFLATION_FILE);
  if (setting_is_on(settings, "Output/Increments")) add_name(&results, INCREMENTS_FILE);
  add_name(&inputs, last_part(configuration));
  bool ok = true;
  for (int k = 0; ok && k < LENGTH(input_keys); k++) {
    struct names patterns = setting_list(settings, input_keys[k]);
    for (int64_t p = 0; ok && p < patterns.count; p++) ok = expand_pattern(input_keys[k], patterns.items[p], &inputs);
  }
  const char *directory = setting_text(settings, "Output/Directory");
  return agree(ok) && plan_staging(directory ? directory : ".", results, inputs, staging);
}

static bool read_inputs(struct analysis *analysis, bool dry_run) {
  begin_phase("reading observations");
  if (!read_observations(&analysis->table) || !match_observations(analysis) || !agree(check_names(analysis)))
    return false;
  begin_phase("dividing the work");
  place_variables(analysis);
  divide_grids(analysis);
  if (dry_run) print_memory_estimate(analysis);
  if (!agree(check_memory(analysis->largest_share, "a rank's share of the ensemble"))) return false;
  send_observations(analysis);
  begin_phase("reading the ensemble");
  return read_ensemble(&analysis->ensemble);
}

static bool set_up_filter(struct analysis *analysis) {
  begin_phase("setting up the filter");
  return set_points(analysis) && set_mesh(analysis) && set_error_correlations(analysis) && set_operator(analysis) &&
         restore_inflation(analysis) && prepare_update(analysis);
}

static bool write_results(struct analysis *analysis, const struct summary *summary, struct staging *staging,
                          bool with_ranks) {
  begin_phase("writing the analysis");
  if (!write_members(&analysis->ensemble, staging)) return false;
  begin_phase("writing diagnostics");
  if (!write_diagnostics(analysis, summary, staging, with_ranks) ||
      (setting_is_on(analysis->settings, "Inflation/Adaptive") && !save_inflation(analysis, staging)) ||
      (setting_is_on(analysis->settings, "Output/Increments") && !write_increments(analysis, staging)))
    return false;
  begin_phase("flushing to disk");
  return publish(staging, earlier_results(staging));
}

static void print_results(const struct options *options, const struct staging *staging) {
  const char *configuration = options->operands.items[0];
  bool elsewhere = staging->directory[0] != '/' && !same_text(parent_of(configuration), ".");
  enum { MOST_NAMED = 4 };
  struct names results = staging->results;
  say("%s %s%s: %s", options->dry_run ? "Dry run; would write to" : "Wrote to",
      elsewhere ? format("%s/", parent_of(configuration)) : "", staging->directory,
      results.count > MOST_NAMED ? format("%lld files", (long long)results.count) : list_names(results));
}

static void print_timings(const struct analysis *analysis) {
  const char *table;
  char *rest = kairos_get_timings(analysis->filter, &table) == KAIROS_OK ? format("%s", table) : NULL;
  for (const char *line; (line = strsep(&rest, "\n"));) say("%s", line);
  print_phase_times();
}

static bool run(const struct options *options, struct analysis *analysis, struct staging *staging) {
  const char *configuration = options->operands.items[0];
  struct summary summary = {0};
  begin_phase("opening the files");
  if (!agree(read_settings(options, &analysis->settings)) || !open_ensemble(analysis->settings, &analysis->ensemble) ||
      !agree(settle_localization(analysis)) ||
      !library_ok(kairos_create_from_parameters(MPI_COMM_WORLD, analysis->settings, &analysis->filter)) ||
      !plan_output(analysis, configuration, staging) || (!options->dry_run && !begin_staging(staging)) ||
      !read_inputs(analysis, options->dry_run) || !set_up_filter(analysis))
    return false;
  begin_phase("analysing");
  if (!update_ensemble(analysis, options->dry_run)) return false;
  count_flags(analysis, &summary);
  if (!options->dry_run &&
      (!summarize(analysis, &summary) || !write_results(analysis, &summary, staging, options->timings)))
    return false;
  begin_phase(NULL);
  print_inputs(analysis, &summary);
  if (!options->dry_run) print_outcome(analysis, &summary);
  print_results(options, staging);
  if (options->timings) print_timings(analysis);
  warn_if_few_are_used(analysis, &summary);
  return true;
}

bool analyze(const struct options *options) {
  struct analysis analysis = {0};
  struct staging staging = {.lock = -1};
  bool ok = run(options, &analysis, &staging);
  end_staging(&staging);
  for (int64_t v = 0; v < analysis.ensemble.variable_count; v++) {
    if (analysis.forecasts) free_moments(&analysis.forecasts[v]);
    if (analysis.centers) free(analysis.centers[v].data);
  }
  kairos_fields_destroy(&analysis.fields);
  kairos_destroy(&analysis.filter);
  free_sites(&analysis.sites);
  free_table(&analysis.table);
  close_ensemble(&analysis.ensemble);
  kairos_parameters_destroy(&analysis.settings);
  return ok;
}
