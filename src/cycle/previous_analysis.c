/* Looks for each file of what was learnt: where its own setting says, or else among the previous cycle's results. */
#include "previous_analysis.h"

#include "output/bias_file.h"
#include "output/learnt.h"
#include "support/paths.h"

#define KEY "Ensemble/Previous Analysis"

/* `*folder` stays NULL if it is absent, as in the first cycle. */
static bool find_folder(struct context *ctx, const struct config *config, const char **folder) {
  const char *named = config->ensemble.previous_analysis;
  if (!named) return true;
  if (same_text(absolute_path(ctx, named, true), absolute_path(ctx, config->output.directory, true)))
    return fail(ctx, KEY " is also Output/Directory, so a repeated run would learn twice; give each cycle its own");
  if (!real_path(ctx, named)) return true;
  if (!is_folder(ctx, named))
    return fail(ctx, KEY ": %s is no folder; it must be the Output/Directory of the cycle before", named);

  *folder = named;
  return true;
}

static const char *find_in_folder(struct context *ctx, const char *folder, const char *name) {
  if (!folder) return NULL;
  const char *path = path_in_folder(ctx, folder, name);
  if (real_path(ctx, path)) return path;

  /* A folder without diagnostics is no analysis, but may hold the first cycle's initial members. */
  if (real_path(ctx, path_in_folder(ctx, folder, DIAGNOSTICS_FILE)))
    warn(ctx, KEY ": %s has no %s, so that is learnt afresh", folder, name);
  return NULL;
}

static const char *find_file(struct context *ctx, const struct learnt_file *file, const char *folder,
                             const char *name) {
  bool is_absent = file->is_optional && (!file->path || !match_pattern(ctx, file->path).count);
  return is_absent ? find_in_folder(ctx, folder, name) : file->path;
}

bool find_learnt_paths(struct context *ctx, const struct config *config, struct learnt_paths *paths) {
  const struct ensemble_config *ensemble = &config->ensemble;
  const char *folder = NULL;
  if (!find_folder(ctx, config, &folder)) return false;

  paths->inflation =
      find_file(ctx, &ensemble->inflation_file, config->inflation.is_adaptive ? folder : NULL, INFLATION_FILE);
  paths->cutoff = find_file(ctx, &ensemble->cutoff_file, config->localization.is_adaptive ? folder : NULL, CUTOFF_FILE);
  paths->biases = find_in_folder(ctx, config->estimates_biases ? folder : NULL, BIASES_FILE);
  return true;
}

struct names list_learnt_paths(struct context *ctx, const struct learnt_paths *paths) {
  const char *all[] = {paths->inflation, paths->cutoff, paths->biases};
  struct names found = {0};
  for (int p = 0; p < LENGTH(all); p++)
    if (all[p]) add_name(ctx, &found, all[p]);
  return found;
}
