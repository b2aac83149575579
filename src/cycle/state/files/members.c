/* Expands patterns and folders into files, and opens those that are data sets. */
#include "state/files/members.h"

#include <ctype.h>
#include <math.h>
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

/* ---- Members that may be lost ---- */

/* A file or a folder that a pattern names. */
struct candidate {
  const char *path;
  int64_t pattern;
  const char *loss;       /* why it cannot be opened, or NULL */
  struct file_list files; /* otherwise */
};

static bool has_datasets(const struct file_list *files) {
  for (int64_t f = 0; f < files->count; f++)
    if (files->items[f].dataset) return true;
  return false;
}

static struct candidate try_match(struct context *ctx, const struct ensemble *ensemble, int64_t pattern,
                                  const char *match) {
  struct ensemble trial = {.config = ensemble->config};
  struct names paths = {0};
  bool is_open = add_match(ctx, &trial, ensemble->source.key, pattern, match, &paths);

  /* A model that fails may leave a folder with only its logs. */
  bool is_whole = !is_folder(ctx, match) || has_datasets(&trial.files);
  if (is_open && is_whole) return (struct candidate){match, pattern, NULL, trial.files};

  if (is_open) record_failure(ctx, "%s holds no NetCDF data", match);
  return (struct candidate){match, pattern, format(ctx, "%s", ctx->message)};
}

/* The first candidate that could be opened, of the same pattern if there is one. A split file cannot stand in. */
static const struct candidate *find_stand_in(const struct candidate *candidates, int64_t count, int64_t pattern) {
  const struct candidate *found = NULL;
  for (const struct candidate *candidate = candidates; candidate < candidates + count; candidate++)
    if (has_datasets(&candidate->files) && (!found || (found->pattern != pattern && candidate->pattern == pattern)))
      found = candidate;

  for (int64_t f = 0; found && f < found->files.count; f++)
    if (found->files.items[f].dataset && found->files.items[f].dataset->split) return NULL;
  return found;
}

/* Data sets are known by their paths, so each further use of a file spells its path in another way. */
static const char *respelt(struct context *ctx, const char *path) {
  while (known_dataset(ctx, path)) path = format(ctx, *path == '/' ? "/.%s" : "./%s", path);
  return path;
}

/* Gives a lost member the data sets of another under its own names, so that it keeps its place and gets its results. */
static bool add_stand_in(struct context *ctx, const struct candidate *lost, const struct candidate *other,
                         struct file_list *files) {
  for (int64_t f = 0; f < other->files.count; f++) {
    struct ensemble_file file = other->files.items[f];
    if (!file.dataset) continue;
    if (!open_dataset(ctx, respelt(ctx, file.path), &file.dataset)) return false;

    const char *name = file.path + strlen(file.origin);
    file.path = was_found_in_folder(&file) ? format(ctx, "%s/%s", lost->path, name + strspn(name, "/")) : lost->path;
    file.origin = lost->path;
    file.pattern = lost->pattern;
    file.loss = lost->loss;
    append_file(ctx, files, file);
  }
  return true;
}

/* A pattern without wildcards names its member even if that is absent. */
static bool find_files_with_losses(struct context *ctx, struct ensemble *ensemble) {
  struct names patterns = ensemble->source.patterns;
  struct candidate *candidates = NULL;
  int64_t count = 0;
  for (int64_t p = 0; p < patterns.count; p++) {
    struct names matches = {0};
    bool is_found = expand_pattern(ctx, ensemble->source.key, patterns.items[p], &matches);
    if (!is_found && strpbrk(patterns.items[p], "*?[{")) return false;
    if (!is_found) add_name(ctx, &matches, patterns.items[p]);
    for (int64_t m = 0; m < matches.count; m++) {
      candidates = make_room(ctx, candidates, count, sizeof *candidates);
      candidates[count++] = try_match(ctx, ensemble, p, matches.items[m]);
    }
  }

  struct name_index paths = {0};
  for (const struct candidate *candidate = candidates; candidate < candidates + count; candidate++) {
    for (int64_t f = 0; f < candidate->files.count; f++) {
      const struct ensemble_file *file = &candidate->files.items[f];
      bool is_further_part = file->dataset && file->dataset->split && look_up_index(&paths, file->path) >= 0;
      if (is_further_part) continue;
      if (look_up_index(&paths, file->path) >= 0)
        return fail(ctx, "%s names %s twice", ensemble->source.key, file->path);
      enter_name(ctx, &paths, file->path);
      append_file(ctx, &ensemble->files, *file);
    }
    if (!candidate->loss) continue;
    const struct candidate *other = find_stand_in(candidates, count, candidate->pattern);
    if (!other) return fail(ctx, "%s", candidate->loss);
    if (!add_stand_in(ctx, candidate, other, &ensemble->files)) return false;
  }
  return check_distinct_files(ctx, ensemble->source.key, files_behind(ctx, paths.names));
}

bool find_ensemble_files(struct context *ctx, struct ensemble *ensemble) {
  struct names patterns = ensemble->source.patterns;
  if (!patterns.count) return fail(ctx, "Ensemble/Files is not set; `kairos inspect FILE...` prints a configuration");
  const struct ensemble_config *config = &ensemble->config->ensemble;
  bool may_lose_members = !isnan(config->least_members) && same_text(ensemble->source.key, config->files.key);
  if (may_lose_members) return find_files_with_losses(ctx, ensemble);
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
