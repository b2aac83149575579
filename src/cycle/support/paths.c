#include "support/paths.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dataset/dataset.h"

bool fail_on_file(struct context *ctx, const char *path, const char *action) {
  return fail(ctx, "%s: cannot %s: %s", path, action, strerror(errno));
}

static int compare_paths(const void *a, const void *b) {
  return compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

void sort_naturally(struct names *paths, int64_t first) {
  if (paths->count > first) qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
}

/* As a pattern that matches only itself, with a slash after it. */
static const char *folder_pattern(struct context *ctx, const char *folder) {
  char *escaped = allocate(ctx, 2 * (int64_t)strlen(folder) + 2, 1), *end = escaped;
  for (; *folder; *end++ = *folder++)
    if (*folder != '/') *end++ = '\\';
  *end = '/';
  return escaped;
}

static void free_matches(void *matches) { globfree(matches); }

struct names match_pattern(struct context *ctx, const char *pattern) {
  struct names paths = {0};
  if (known_dataset(ctx, pattern) || access(on_disk(ctx, pattern), F_OK) == 0) {
    add_name(ctx, &paths, pattern);
    return paths;
  }
  bool relative = ctx->folder && *pattern != '/';
  glob_t *matches = allocate(ctx, 1, sizeof *matches);
  close_later(ctx, free_matches, matches);
  if (glob(relative ? format(ctx, "%s%s", folder_pattern(ctx, ctx->folder), pattern) : pattern, GLOB_NOSORT, NULL,
           matches) == 0)
    for (size_t i = 0; i < matches->gl_pathc; i++)
      add_name(ctx, &paths, matches->gl_pathv[i] + (relative ? strlen(ctx->folder) + 1 : 0));
  sort_naturally(&paths, 0);
  return paths;
}

bool expand_pattern(struct context *ctx, const char *key, const char *pattern, struct names *paths) {
  struct names matches = match_pattern(ctx, pattern);
  for (int64_t m = 0; m < matches.count; m++) add_name(ctx, paths, matches.items[m]);
  return matches.count || fail(ctx, "%s: no file matches '%s' in %s", key, pattern, real_path(ctx, "."));
}

bool expand_patterns(struct context *ctx, const char *key, struct names patterns, struct names *paths) {
  for (int64_t p = 0; p < patterns.count; p++)
    if (!expand_pattern(ctx, key, patterns.items[p], paths)) return false;
  return check_distinct_files(ctx, key, *paths);
}

struct listing {
  struct dirent **entries;
  int count;
};

static void free_listing(void *what) {
  struct listing *listing = what;
  for (int e = 0; e < listing->count; e++) free(listing->entries[e]);
  free((void *)listing->entries);
}

bool list_entries(struct context *ctx, const char *folder, struct names *names) {
  struct listing *listing = allocate(ctx, 1, sizeof *listing);
  close_later(ctx, free_listing, listing);
  if ((listing->count = scandir(on_disk(ctx, folder), &listing->entries, NULL, NULL)) < 0)
    return fail_on_file(ctx, folder, "list");
  for (int e = 0; e < listing->count; e++)
    if (!is_one_of(listing->entries[e]->d_name, ".|..")) add_name(ctx, names, listing->entries[e]->d_name);
  return true;
}

static bool list_below(struct context *ctx, const char *folder, int depth, struct names *paths) {
  struct names names = {0};
  if (depth > 8) return fail(ctx, "%s: folders are nested more than 8 deep; does a link lead back up?", folder);
  bool ok = list_entries(ctx, folder, &names);
  for (int64_t e = 0; ok && e < names.count; e++) {
    if (names.items[e][0] == '.') continue;
    const char *path = format(ctx, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", names.items[e]);
    if (is_folder(ctx, path))
      ok = list_below(ctx, path, depth + 1, paths);
    else
      add_name(ctx, paths, path);
  }
  return ok;
}

bool list_folder(struct context *ctx, const char *folder, struct names *paths) {
  int64_t first = paths->count;
  if (!list_below(ctx, folder, 0, paths)) return false;
  sort_naturally(paths, first);
  return true;
}

bool is_folder(struct context *ctx, const char *path) {
  struct stat status;
  return !known_dataset(ctx, path) && stat(on_disk(ctx, path), &status) == 0 && S_ISDIR(status.st_mode);
}

bool check_regular_file(struct context *ctx, const char *path) {
  struct stat status;
  if (known_dataset(ctx, path)) return true;
  if (stat(on_disk(ctx, path), &status) != 0 || access(on_disk(ctx, path), R_OK) != 0)
    return fail_on_file(ctx, path, "read");
  return S_ISREG(status.st_mode) || fail(ctx, "%s is not a regular file", path);
}

/* Keeps the first of each file's names. Without a `key`, a second is no failure. */
static bool sift_files(struct context *ctx, const char *key, struct names paths, struct names *distinct) {
  struct stat *files = allocate(ctx, paths.count, sizeof *files);
  for (int64_t i = 0; i < paths.count; i++) {
    if (!check_regular_file(ctx, paths.items[i])) return false;
    const struct dataset *known = known_dataset(ctx, paths.items[i]);
    if (known && !known->location)
      files[i].st_ino = known->number;
    else
      stat(on_disk(ctx, paths.items[i]), &files[i]);
    int64_t j = 0;
    while (files[i].st_ino != files[j].st_ino || files[i].st_dev != files[j].st_dev) j++;
    if (j == i) add_name(ctx, distinct, paths.items[i]);
    if (j < i && key) return fail(ctx, "%s names one file twice, as %s and %s", key, paths.items[j], paths.items[i]);
  }
  release(files);
  return true;
}

bool check_distinct_files(struct context *ctx, const char *key, struct names paths) {
  return sift_files(ctx, key, paths, &(struct names){0});
}

bool list_distinct_files(struct context *ctx, struct names paths, struct names *distinct) {
  return sift_files(ctx, NULL, paths, distinct);
}

static void close_text(void *file) {
  if (*(FILE **)file) fclose(*(FILE **)file);
}

bool with_open_file(struct context *ctx, const char *path,
                    bool (*read)(struct context *ctx, FILE *file, void *argument), void *argument) {
  FILE **file = allocate(ctx, 1, sizeof(FILE *));
  close_later(ctx, close_text, (void *)file);
  if (!(*file = fopen(on_disk(ctx, path), "rb"))) return fail_on_file(ctx, path, "read");
  bool ok = read(ctx, *file, argument);
  if (ferror(*file)) ok = fail_on_file(ctx, path, "read");
  fclose(*file);
  *file = NULL;
  return ok;
}

const char *real_path(struct context *ctx, const char *path) {
  char resolved[PATH_MAX];
  return realpath(on_disk(ctx, path), resolved) ? format(ctx, "%s", resolved) : NULL;
}

bool is_within(const char *path, const char *folder) {
  size_t length = same_text(folder, "/") ? 0 : strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

const char *parent_of(struct context *ctx, const char *path) { return dirname(format(ctx, "%s", path)); }

const char *last_part(struct context *ctx, const char *path) { return basename(format(ctx, "%s", path)); }
