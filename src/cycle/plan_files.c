/* Lists the inputs and the results, and begins their staging. */
#include "plan_files.h"

#include "dataset/joining.h"
#include "observations/files.h"
#include "output/copies.h"
#include "output/feedback.h"
#include "output/learnt.h"
#include "output/product.h"
#include "support/paths.h"
#include "support/ranks.h"

static struct names list_member_files(struct context *ctx, const struct members *members) {
  const struct file_list *files = &members->ensemble->files;
  struct names paths = {0};
  for (int64_t f = 0; f < files->count && !members->are_in_memory; f++) add_name(ctx, &paths, files->items[f].path);
  return files_behind(ctx, paths);
}

static struct names list_results(struct context *ctx, const struct config *config, struct names member_files,
                                 struct names feedback) {
  struct names results = paths_below_common_folder(ctx, member_files);
  add_name(ctx, &results, DIAGNOSTICS_FILE);
  if (config->inflation.is_adaptive) add_name(ctx, &results, INFLATION_FILE);
  if (config->localization.is_adaptive) add_name(ctx, &results, CUTOFF_FILE);
  if (config->output.has_increments) add_name(ctx, &results, INCREMENTS_FILE);
  for (int64_t f = 0; f < feedback.count; f++)
    if (feedback.items[f]) add_name(ctx, &results, feedback.items[f]);
  return results;
}

static const char *find_learnt_file(struct context *ctx, const struct learnt_file *file) {
  bool is_absent = file->path && file->is_optional && !match_pattern(ctx, file->path).count;
  return is_absent ? NULL : file->path;
}

static bool add_patterns(struct context *ctx, const char *key, struct names patterns, struct names *inputs) {
  for (int64_t p = 0; p < patterns.count; p++)
    if (!expand_pattern(ctx, key, patterns.items[p], inputs)) return false;
  return true;
}

/* Adds all inputs but the members' files and the configuration. No result may replace one, or be more readable. */
static bool add_inputs(struct context *ctx, const struct config *config, const struct files *files,
                       struct names *inputs) {
  const struct ensemble_config *ensemble = &config->ensemble;
  if (real_path(ctx, ensemble->model) && !is_folder(ctx, ensemble->model)) add_name(ctx, inputs, ensemble->model);
  for (int64_t f = 0; f < files->observations.count; f++) add_name(ctx, inputs, files->observations.items[f]);
  if (files->inflation && !expand_pattern(ctx, ensemble->inflation_file.key, files->inflation, inputs)) return false;
  if (files->cutoff && !expand_pattern(ctx, ensemble->cutoff_file.key, files->cutoff, inputs)) return false;

  const struct reference lists[] = {ensemble->grid_files, ensemble->center_files, ensemble->other_times};
  for (int i = 0; i < LENGTH(lists); i++)
    if (!add_patterns(ctx, lists[i].key, lists[i].texts, inputs)) return false;

  const struct member_files others[] = {config->static_files, config->impact.forecast, config->impact.reference,
                                        config->impact.verification};
  for (int i = 0; i < LENGTH(others); i++)
    if (!add_patterns(ctx, others[i].key, others[i].patterns, inputs)) return false;
  return true;
}

static bool check_members_writable(struct context *ctx, const struct members *members) {
  const struct file_list *files = &members->ensemble->files;
  for (int64_t f = ctx->rank; f < files->count && !members->are_in_memory; f += ctx->ranks) {
    if (!files->items[f].holds_variables || check_writable(ctx, files->items[f].dataset)) continue;
    place_failure(ctx, f);
    return false;
  }
  return true;
}

bool plan_files(struct context *ctx, const struct members *members, const char *configuration, bool writes,
                const struct files **result) {
  const struct config *config = members->ensemble->config;
  struct files *files = allocate(ctx, 1, sizeof *files);
  *result = files;
  if (!agree(ctx, find_observation_files(ctx, config, &files->observations))) return false;
  files->inflation = find_learnt_file(ctx, &config->ensemble.inflation_file);
  files->cutoff = find_learnt_file(ctx, &config->ensemble.cutoff_file);
  if (config->output.has_feedback) files->feedback = name_feedback_files(ctx, files->observations);
  if (config->output.has_feedback && !files->feedback.count)
    warn(ctx, "Output/Feedback has no effect, as no observations are in CSV, IODA or obs_seq files");

  struct names member_files = list_member_files(ctx, members);
  struct names results = list_results(ctx, config, member_files, files->feedback);
  struct names inputs = list_member_files(ctx, members);
  if (configuration) add_name(ctx, &inputs, configuration);
  if (!agree(ctx, add_inputs(ctx, config, files, &inputs))) return false;
  if (!agree(ctx, check_members_writable(ctx, members))) return false;
  if (!plan_staging(ctx, config->output.directory, results, inputs, &files->staging)) return false;

  return !writes || (begin_staging(ctx, &files->staging) && begin_copies(ctx, &files->staging, member_files));
}
