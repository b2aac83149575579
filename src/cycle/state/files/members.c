/* Expands patterns and folders into files, and opens those that are data sets. */
#include "state/files/members.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/joining.h"
#include "dataset/netcdf_file.h"
#include "support/paths.h"

int64_t tile_number(struct context *ctx, const struct config *config, const char *path) {
  const char *prefix = config->ensemble.tile_prefix;
  if (!prefix || !*prefix) return NO_TILE;

  int64_t number = NO_TILE;
  for (const char *at = strstr(last_part(ctx, path), prefix); at; at = strstr(at + 1, prefix)) {
    const char *digits = at + strlen(prefix);
    if (isdigit((unsigned char)*digits)) number = strtoll(digits, NULL, 10);
  }
  return number;
}

/* Unless the file `may_be_other`, it must be a data set. */
static bool add_file(struct context *ctx, const struct ensemble *ensemble, struct ensemble_file file, bool may_be_other,
                     struct file_list *files) {
  if (!check_regular_file(ctx, file.path)) return false;
  bool is_other = may_be_other && !is_dataset(ctx, file.path);
  if (!is_other && !open_dataset(ctx, file.path, &file.dataset)) return false;

  file.tile = tile_number(ctx, ensemble->config, file.path);
  append_file(ctx, files, file);
  return true;
}

/* Adds a file or all the files in a folder to the ensemble, and to `paths`, which lists the same files. */
static bool add_match(struct context *ctx, struct ensemble *ensemble, const char *key, int64_t pattern,
                      const char *match, struct names *paths) {
  bool is_file = !is_folder(ctx, match);
  if (is_file)
    add_name(ctx, paths, match);
  else if (!list_folder(ctx, match, paths))
    return false;
  if (paths->count == ensemble->files.count) return fail(ctx, "%s: the folder %s is empty", key, match);

  /* A file that is one part of a data set stands for the whole, which has a path of its own. */
  if (!join_parts(ctx, paths, ensemble->files.count)) return false;
  if (is_file) match = paths->items[paths->count - 1];

  while (ensemble->files.count < paths->count) {
    struct ensemble_file file = {.path = paths->items[ensemble->files.count], .origin = match, .pattern = pattern};
    /* Models leave text files beside their restarts. A file that is named as NetCDF must be that. */
    bool may_be_other = was_found_in_folder(&file) || !strstr(last_part(ctx, match), ".nc");
    if (!add_file(ctx, ensemble, file, may_be_other, &ensemble->files)) return false;
  }
  return true;
}

bool find_member_files(struct context *ctx, struct ensemble *ensemble, const char *key, struct names patterns) {
  struct names paths = {0};
  for (int64_t p = 0; p < patterns.count; p++) {
    struct names matches = {0};
    if (!expand_pattern(ctx, key, patterns.items[p], &matches)) return false;
    for (int64_t m = 0; m < matches.count; m++)
      if (!add_match(ctx, ensemble, key, p, matches.items[m], &paths)) return false;
  }
  return check_distinct_files(ctx, key, files_behind(ctx, paths));
}

bool find_ensemble_files(struct context *ctx, struct ensemble *ensemble) {
  struct names patterns = ensemble->source.patterns;
  if (!patterns.count) return fail(ctx, "Ensemble/Files is not set; `kairos inspect FILE...` prints a configuration");
  return find_member_files(ctx, ensemble, "Ensemble/Files", patterns);
}

bool open_files(struct context *ctx, const struct ensemble *ensemble, const struct reference *setting,
                struct file_list *files) {
  struct names paths = {0};
  if (!expand_patterns(ctx, setting->key, setting->texts, &paths)) return false;
  if (!join_parts(ctx, &paths, 0)) return fail(ctx, "%s: %s", setting->key, ctx->message);

  for (int64_t f = 0; f < paths.count; f++) {
    struct ensemble_file file = {.path = paths.items[f], .origin = paths.items[f]};
    if (!add_file(ctx, ensemble, file, false, files)) return fail(ctx, "%s: %s", setting->key, ctx->message);
  }
  return true;
}
