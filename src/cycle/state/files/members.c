#include "state/files/members.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/joining.h"
#include "dataset/netcdf_file.h"
#include "support/paths.h"

#define DIGITS "0123456789"

int64_t tile_number(struct context *ctx, const struct config *config, const char *path) {
  const char *prefix = config->ensemble.tile_prefix;
  int64_t number = -1;
  for (const char *at = last_part(ctx, path); prefix && *prefix && (at = strstr(at, prefix)); at++)
    if (isdigit((unsigned char)at[strlen(prefix)])) number = strtoll(at + strlen(prefix), NULL, 10);
  return number;
}

static bool add_file(struct context *ctx, const struct ensemble *ensemble, struct ensemble_file file, bool may_be_other,
                     struct file_list *files) {
  file.tile = tile_number(ctx, ensemble->config, file.path);
  if (!check_regular_file(ctx, file.path) ||
      ((!may_be_other || is_dataset(ctx, file.path)) && !open_dataset(ctx, file.path, &file.dataset)))
    return false;
  files->items = make_room(ctx, files->items, files->count, sizeof file);
  files->items[files->count++] = file;
  return true;
}

static bool add_match(struct context *ctx, struct ensemble *ensemble, const char *key, int64_t pattern,
                      const char *match, struct names *paths) {
  const bool is_file = !is_folder(ctx, match);
  if (is_file)
    add_name(ctx, paths, match);
  else if (!list_folder(ctx, match, paths))
    return false;
  if (paths->count == ensemble->files.count) return fail(ctx, "%s: the folder %s is empty", key, match);
  if (!join_parts(ctx, paths, ensemble->files.count)) return false;
  if (is_file) match = paths->items[paths->count - 1];

  while (ensemble->files.count < paths->count) {
    struct ensemble_file file = {paths->items[ensemble->files.count], match, pattern};
    /* Models leave text files beside their restarts. A file that is named as NetCDF must be that. */
    bool may_be_other = file.path != match || !strstr(last_part(ctx, match), ".nc");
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
  for (int64_t f = 0; f < paths.count; f++)
    if (!add_file(ctx, ensemble, (struct ensemble_file){paths.items[f], paths.items[f]}, false, files))
      return fail(ctx, "%s: %s", setting->key, ctx->message);
  return true;
}

/* ---- One tile's holders ---- */

/* The first number in the part of each path that tells it from the others, which numbers the member; or -1. */
static long long *member_numbers(struct context *ctx, struct names paths) {
  long long *numbers = allocate(ctx, paths.count, sizeof *numbers);
  const char *first = paths.items[0];
  size_t common = strlen(first);
  for (int64_t i = 1; i < paths.count; i++)
    while (strncmp(first, paths.items[i], common) != 0) common--;
  while (common > 0 && isdigit((unsigned char)first[common - 1])) common--;
  for (int64_t i = 0; i < paths.count; i++)
    numbers[i] = isdigit((unsigned char)paths.items[i][common]) ? strtoll(paths.items[i] + common, NULL, 10) : -1;
  return numbers;
}

int differing_numbers(const char *a, const char *b) {
  for (int count = 0;; a++, b++) {
    size_t digits = strspn(a, DIGITS), other = strspn(b, DIGITS);
    count += digits != other || strncmp(a, b, digits) != 0;
    a += digits;
    b += other;
    if (*a != *b || !*a) return *a == *b ? count : -1;
  }
}

struct holders {
  const char *name;
  int64_t tile;
  bool *holds; /* by file */
  struct names paths;
};

/* Tiles, subdomains or several times of one member would otherwise pass for more members. */
static bool check_one_file_each(struct context *ctx, const struct file_list *files, const struct holders *holders,
                                int64_t first) {
  struct names paths = {0}, origins = {0};
  for (int64_t f = first; f < files->count && files->items[f].pattern == files->items[first].pattern; f++)
    if (holders->holds[f]) add_name(ctx, &paths, files->items[f].path), add_name(ctx, &origins, files->items[f].origin);
  const long long *numbers = paths.count ? member_numbers(ctx, paths) : NULL;
  for (int64_t i = 1; i < paths.count; i++)
    if (origins.items[i] == origins.items[i - 1] || (numbers[i] >= 0 && numbers[i] == numbers[i - 1]))
      return fail(
          ctx,
          "%s and %s both hold %s, but seem to be of one member; set Ensemble/Tile Prefix if they are tiles, make "
          "Ensemble/Files match only one, or give each a pattern of its own if they are two members",
          paths.items[i - 1], paths.items[i], holders->name);
  return true;
}

/* Whether the other members' files, or folders, lead one to expect the variable in this file's. */
static bool should_hold(const struct file_list *files, const struct holders *holders, int64_t file) {
  const struct ensemble_file *candidate = &files->items[file];
  for (int64_t f = file; f < files->count && files->items[f].origin == candidate->origin; f++)
    if (holders->holds[f]) return false;
  if (candidate->origin != candidate->path) return true;
  /* mem1/part2.nc differs from mem2/part1.nc in two numbers, and is another part; mem3.nc is another member. */
  int most = -1;
  for (int64_t f = 0; f < holders->paths.count && candidate->tile == holders->tile; f++)
    most = (int)larger(most, differing_numbers(candidate->path, holders->paths.items[f]));
  return most == 1 && holders->paths.count > 1;
}

static bool check_pairs(struct context *ctx, const struct storage *first, const struct holders *holders) {
  if (first->file_count != holders->paths.count || first->file_count < 2) return true;
  struct names paths = member_paths(ctx, first);
  const long long *expected = member_numbers(ctx, paths), *numbers = member_numbers(ctx, holders->paths);
  for (int64_t i = 0; i < paths.count; i++)
    if (numbers[i] >= 0 && expected[i] >= 0 && numbers[i] != expected[i])
      return fail(ctx, "%s has %s and %s has %s of the same member, but their numbers differ; is a file missing?",
                  paths.items[i], first->array->name, holders->paths.items[i], holders->name);
  return true;
}

static bool holds_array(const struct ensemble_file *file, const char *name) {
  return file->dataset && find_array(file->dataset, name);
}

static void find_holders(struct context *ctx, const struct file_list *files, bool only_alike, struct holders *holders) {
  holders->holds = allocate(ctx, files->count, sizeof *holders->holds);
  holders->paths = (struct names){0};
  for (int64_t f = 0; f < files->count; f++) {
    const struct ensemble_file *file = &files->items[f];
    bool alike = !only_alike || !holders->paths.count || differing_numbers(holders->paths.items[0], file->path) >= 0;
    holders->holds[f] = file->tile == holders->tile && alike && holds_array(file, holders->name);
    if (holders->holds[f]) add_name(ctx, &holders->paths, file->path);
  }
}

static bool check_holders(struct context *ctx, const struct ensemble *ensemble, const struct holders *holders) {
  const struct file_list *files = &ensemble->files;
  for (int64_t f = 0; f < files->count; f++) {
    const struct ensemble_file *file = &files->items[f];
    if (f > 0 && file->origin == file[-1].origin) continue;
    if (holders->paths.count && should_hold(files, holders, f))
      return fail(ctx, "%s has no variable %s, but %s has", file->origin, holders->name, holders->paths.items[0]);
    if ((f == 0 || file->pattern != file[-1].pattern) && !check_one_file_each(ctx, files, holders, f)) return false;
  }
  return !ensemble->variable_count || check_pairs(ctx, ensemble->variables[0]->storage, holders);
}

/* ---- All tiles ---- */

static struct storage *new_storage(struct context *ctx, const struct file_list *files, const char *name) {
  struct storage *storage = allocate(ctx, 1, sizeof *storage);
  int64_t *numbers = allocate(ctx, files->count, sizeof *numbers), next = INT64_MIN;
  for (int64_t last = next;; last = numbers[storage->tile_count++] = next) {
    for (int64_t f = 0; f < files->count; f++)
      if (files->items[f].tile > last && (next == last || files->items[f].tile < next) &&
          holds_array(&files->items[f], name))
        next = files->items[f].tile;
    if (next == last) break;
  }
  storage->tile_numbers = numbers;
  return storage->tile_count ? storage : NULL;
}

bool find_in_members(struct context *ctx, const struct ensemble *ensemble, const char *name, bool is_state,
                     struct storage **found) {
  const struct file_list *files = &ensemble->files;
  struct storage *storage = *found = new_storage(ctx, files, name);
  for (int64_t t = 0; storage && t < storage->tile_count; t++) {
    struct holders holders = {name, storage->tile_numbers[t], NULL, {0}};
    find_holders(ctx, files, false, &holders);
    if (!is_state && holders.paths.count > ensemble->member_files) find_holders(ctx, files, true, &holders);
    if (!check_holders(ctx, ensemble, &holders)) return false;
    if (t == 0)
      storage->arrays =
          allocate(ctx, (storage->file_count = holders.paths.count) * storage->tile_count, sizeof(struct array *));
    if (holders.paths.count != storage->file_count)
      return fail(ctx, "%lld files hold tile %lld of %s, but %lld hold tile %lld; is one missing?",
                  (long long)holders.paths.count, (long long)holders.tile, name, (long long)storage->file_count,
                  (long long)storage->tile_numbers[0]);
    for (int64_t f = 0, member = 0; f < files->count; f++)
      if (holders.holds[f])
        storage->arrays[member++ * storage->tile_count + t] = find_array(files->items[f].dataset, name);
    storage->array = storage->arrays[0];

    for (int64_t h = t + storage->tile_count; h < storage->file_count * storage->tile_count; h += storage->tile_count)
      if (!check_same_parts(ctx, storage->arrays[t]->dataset, storage->arrays[h]->dataset)) return false;
  }
  return true;
}

struct storage *find_in_single_files(struct context *ctx, const struct file_list *files, const char *name) {
  struct storage *storage = new_storage(ctx, files, name);
  if (!storage) return NULL;
  storage->file_count = 1;
  storage->arrays = allocate(ctx, storage->tile_count, sizeof(struct array *));
  for (int64_t t = 0; t < storage->tile_count; t++) storage->arrays[t] = find_for_tile(files, storage, t, name);
  storage->array = storage->arrays[0];
  return storage;
}

const struct array *find_for_tile(const struct file_list *files, const struct storage *storage, int64_t tile,
                                  const char *name) {
  const struct ensemble_file *other = NULL; /* a lone tile may be numbered on one side only */
  int64_t number = storage->tile_numbers[tile];
  for (const struct ensemble_file *file = files->items; file && file < files->items + files->count; file++) {
    if (!holds_array(file, name)) continue;
    if (file->tile == number) return find_array(file->dataset, name);
    if (!other && storage->tile_count == 1 && (file->tile < 0 || number < 0)) other = file;
  }
  return other ? find_array(other->dataset, name) : NULL;
}

bool check_other_files(struct context *ctx, const struct ensemble *ensemble) {
  struct names others = {0};
  for (const struct ensemble_file *file = ensemble->files.items; file < ensemble->files.items + ensemble->files.count;
       file++)
    if (!file->holds_variables && file->origin == file->path) add_name(ctx, &others, file->path);
  if (others.count % ensemble->member_files != 0)
    return fail(ctx, "none of Ensemble/Variables is in %s; if that is no member, leave it out of Ensemble/Files",
                list_names(ctx, others));
  return true;
}
