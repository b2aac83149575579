/* Only their paths tell which files are of one member. So this file compares the numbers in the paths, to catch a
 * member that lacks a variable, and tiles or times that would pass for more members. */
#include "state/files/holders.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/joining.h"
#include "state/files/companion.h"

enum { NO_NUMBER = -1 };

/* The files that hold one tile of a variable. */
struct holders {
  const char *name;
  int64_t tile;
  int64_t count;
  int64_t *files;     /* Their indices in the list of files, in ascending order. */
  const char **paths; /* Their paths. */
  uint64_t *digests;  /* Those of the paths, sorted. NULL until they are needed. */
};

/* ---- The members' numbers ---- */

/* Where the part of the paths that tells them apart begins, taken back to the start of any number that it lies in. */
static size_t start_of_difference(const char *const *paths, int64_t count) {
  size_t common = strlen(paths[0]);
  for (int64_t i = 1; i < count; i++)
    while (strncmp(paths[0], paths[i], common) != 0) common--;
  while (common > 0 && isdigit((unsigned char)paths[0][common - 1])) common--;
  return common;
}

/* A number at that place is the member's. */
static long long number_at(const char *path, size_t start) {
  return isdigit((unsigned char)path[start]) ? strtoll(path + start, NULL, 10) : NO_NUMBER;
}

/* Checks the holders from `first` up to `end`, which one pattern has matched. */
static bool check_one_file_each(struct context *ctx, const struct file_list *files, const struct holders *holders,
                                int64_t first, int64_t end) {
  if (end - first < 2) return true;
  const char *const *paths = holders->paths;
  size_t start = start_of_difference(paths + first, end - first);
  for (int64_t h = first + 1; h < end; h++) {
    bool share_folder = files->items[holders->files[h]].origin == files->items[holders->files[h - 1]].origin;
    long long number = number_at(paths[h], start);
    if (share_folder || (number != NO_NUMBER && number == number_at(paths[h - 1], start)))
      return fail(
          ctx,
          "%s and %s both hold %s, but seem to be of one member; set Ensemble/Tile Prefix if they are tiles, make "
          "Ensemble/Files match only one, or give each a pattern of its own if they are two members",
          paths[h - 1], paths[h], holders->name);
  }
  return true;
}

/* A variable in other files than the `first` must have the same members in the same order. */
static bool check_same_members(struct context *ctx, const struct storage *first, const struct holders *holders) {
  if (first->file_count != holders->count || holders->count < 2) return true;
  struct names paths = member_paths(ctx, first);
  size_t first_start = start_of_difference(paths.items, paths.count);
  size_t own_start = start_of_difference(holders->paths, holders->count);

  for (int64_t h = 0; h < holders->count; h++) {
    long long expected = number_at(paths.items[h], first_start);
    long long number = number_at(holders->paths[h], own_start);
    if (number != NO_NUMBER && expected != NO_NUMBER && number != expected)
      return fail(ctx, "%s has %s and %s has %s of the same member, but their numbers differ; is a file missing?",
                  paths.items[h], first->array->name, holders->paths[h], holders->name);
  }
  release((void *)paths.items);
  return true;
}

/* ---- Members that lack the variable ---- */

static int compare_digests(const void *first, const void *second) {
  uint64_t a = *(const uint64_t *)first;
  uint64_t b = *(const uint64_t *)second;
  return (a > b) - (a < b);
}

/* Whether a path differs from some holder's only in numbers. This spares comparing every path with every holder's. */
static bool resembles_a_holder(struct context *ctx, struct holders *holders, const char *path) {
  if (!holders->digests) {
    holders->digests = allocate(ctx, holders->count, sizeof *holders->digests);
    for (int64_t h = 0; h < holders->count; h++) holders->digests[h] = path_digest(holders->paths[h]);
    qsort(holders->digests, holders->count, sizeof *holders->digests, compare_digests);
  }
  uint64_t digest = path_digest(path);
  return bsearch(&digest, holders->digests, holders->count, sizeof digest, compare_digests) != NULL;
}

/* Whether the holders lead one to expect the variable in a file, or in its folder, that lacks it. */
static bool should_hold(struct context *ctx, struct holders *holders, const struct ensemble_file *file) {
  if (was_found_in_folder(file)) return true;
  if (holders->count < 2 || file->tile != holders->tile || !resembles_a_holder(ctx, holders, file->path)) return false;

  /* mem1/part2.nc differs from mem2/part1.nc in two numbers, and is another part. mem3.nc is another member. */
  int most = -1;
  for (int64_t h = 0; h < holders->count && most <= 1; h++)
    most = (int)larger(most, differing_numbers(file->path, holders->paths[h]));
  return most == 1;
}

/* The first holder from `first` on that is of a later pattern than `pattern`. */
static int64_t end_of_pattern(const struct file_list *files, const struct holders *holders, int64_t first,
                              int64_t pattern) {
  int64_t end = first;
  while (end < holders->count && files->items[holders->files[end]].pattern == pattern) end++;
  return end;
}

/* Goes through the files and the folders that the patterns matched, in their order. */
static bool check_holders(struct context *ctx, const struct ensemble *ensemble, struct holders *holders) {
  const struct file_list *files = &ensemble->files;
  int64_t next = 0; /* The first holder that is not before the file in hand. */
  for (int64_t f = 0; f < files->count; f++) {
    const struct ensemble_file *file = &files->items[f];
    if (f > 0 && file->origin == file[-1].origin) continue;
    while (next < holders->count && holders->files[next] < f) next++;

    bool holds = next < holders->count && files->items[holders->files[next]].origin == file->origin;
    if (!holds && should_hold(ctx, holders, file))
      return fail(ctx, "%s has no variable %s, but %s has", file->origin, holders->name, holders->paths[0]);

    if (f > 0 && file->pattern == file[-1].pattern) continue;
    int64_t end = end_of_pattern(files, holders, next, file->pattern);
    if (!check_one_file_each(ctx, files, holders, next, end)) return false;
  }
  return !ensemble->variable_count || check_same_members(ctx, ensemble->variables[0]->storage, holders);
}

/* ---- All tiles ---- */

/* The array of this name in each of the files, or NULL. */
static const struct array **arrays_in(struct context *ctx, const struct file_list *files, const char *name) {
  const struct array **arrays = allocate(ctx, files->count, sizeof(struct array *));
  for (int64_t f = 0; f < files->count; f++) arrays[f] = array_in_file(&files->items[f], name);
  return arrays;
}

/* The file with an array whose tile is the lowest above `last`, or NULL. */
static const struct ensemble_file *next_tile(const struct file_list *files, const struct array *const *arrays,
                                             int64_t last) {
  const struct ensemble_file *next = NULL;
  for (int64_t f = 0; f < files->count; f++) {
    const struct ensemble_file *file = &files->items[f];
    if (arrays[f] && file->tile > last && (!next || file->tile < next->tile)) next = file;
  }
  return next;
}

/* A storage that knows only its tiles, or NULL if no file has an array. */
static struct storage *new_storage(struct context *ctx, const struct file_list *files,
                                   const struct array *const *arrays) {
  int64_t *numbers = NULL;
  int64_t count = 0;
  for (const struct ensemble_file *file = next_tile(files, arrays, INT64_MIN); file;
       file = next_tile(files, arrays, file->tile)) {
    numbers = make_room(ctx, numbers, count, sizeof *numbers);
    numbers[count++] = file->tile;
  }
  if (count == 0) return NULL;

  struct storage *storage = allocate(ctx, 1, sizeof *storage);
  storage->tile_count = count;
  storage->tile_numbers = numbers;
  return storage;
}

/* With `only_alike`, a file counts only if its path differs from the first holder's in nothing but numbers. */
static void list_holders(const struct file_list *files, const struct array *const *arrays, bool only_alike,
                         struct holders *holders) {
  holders->count = 0;
  for (int64_t f = 0; f < files->count; f++) {
    const struct ensemble_file *file = &files->items[f];
    if (!arrays[f] || file->tile != holders->tile) continue;
    if (only_alike && holders->count > 0 && differing_numbers(holders->paths[0], file->path) < 0) continue;
    holders->files[holders->count] = f;
    holders->paths[holders->count++] = file->path;
  }
}

/* The first tile tells how many files each tile has. */
static bool take_tile(struct context *ctx, const struct holders *holders, const struct array *const *arrays,
                      int64_t tile, struct storage *storage) {
  if (tile == 0) {
    storage->file_count = holders->count;
    storage->arrays = allocate(ctx, storage->file_count * storage->tile_count, sizeof(struct array *));
  }
  if (holders->count != storage->file_count)
    return fail(ctx, "%lld files hold tile %lld of %s, but %lld hold tile %lld; is one missing?",
                (long long)holders->count, (long long)holders->tile, holders->name, (long long)storage->file_count,
                (long long)storage->tile_numbers[0]);

  for (int64_t h = 0; h < holders->count; h++) {
    const struct array *array = arrays[holders->files[h]];
    storage->arrays[h * storage->tile_count + tile] = array;
    if (h > 0 && !check_same_parts(ctx, storage->arrays[tile]->dataset, array->dataset)) return false;
  }
  storage->array = storage->arrays[0];
  return true;
}

bool find_in_members(struct context *ctx, const struct ensemble *ensemble, const char *name, bool is_state,
                     struct storage **found) {
  const struct file_list *files = &ensemble->files;
  const struct array **arrays = arrays_in(ctx, files, name);
  struct storage *storage = new_storage(ctx, files, arrays);
  *found = storage;

  bool ok = true;
  for (int64_t t = 0; storage && t < storage->tile_count && ok; t++) {
    struct holders holders = {.name = name,
                              .tile = storage->tile_numbers[t],
                              .files = allocate(ctx, files->count, sizeof(int64_t)),
                              .paths = allocate(ctx, files->count, sizeof(char *))};
    list_holders(files, arrays, false, &holders);
    if (!is_state && holders.count > ensemble->member_files) list_holders(files, arrays, true, &holders);
    ok = check_holders(ctx, ensemble, &holders) && take_tile(ctx, &holders, arrays, t, storage);

    release(holders.files);
    release((void *)holders.paths);
    release(holders.digests);
  }
  release((void *)arrays);
  return ok;
}

struct storage *find_in_single_files(struct context *ctx, const struct file_list *files, const char *name) {
  const struct array **arrays = arrays_in(ctx, files, name);
  struct storage *storage = new_storage(ctx, files, arrays);
  release((void *)arrays);
  if (!storage) return NULL;

  storage->file_count = 1;
  storage->arrays = allocate(ctx, storage->tile_count, sizeof(struct array *));
  for (int64_t t = 0; t < storage->tile_count; t++) storage->arrays[t] = find_for_tile(files, storage, t, name);
  storage->array = storage->arrays[0];
  return storage;
}

bool check_other_files(struct context *ctx, const struct ensemble *ensemble) {
  struct names others = {0};
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct ensemble_file *file = &ensemble->files.items[f];
    if (!file->holds_variables && !was_found_in_folder(file)) add_name(ctx, &others, file->path);
  }

  /* Each member may have further files, but then all have as many. */
  if (others.count % ensemble->member_files == 0) return true;
  return fail(ctx, "none of Ensemble/Variables is in %s; if that is no member, leave it out of Ensemble/Files",
              list_names(ctx, others));
}
