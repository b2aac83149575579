#include "command/support/paths.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/support/ranks.h"

bool fail_on_file(const char *path, const char *action) {
  return fail("%s: cannot %s: %s", path, action, strerror(errno));
}

static int compare_paths(const void *a, const void *b) {
  return compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

void sort_naturally(struct names *paths, int64_t first) {
  if (paths->count > first) qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
}

bool expand_pattern(const char *key, const char *pattern, struct names *paths) {
  if (access(pattern, F_OK) == 0) {
    add_name(paths, pattern);
    return true;
  }
  glob_t matches = {0};
  int64_t first = paths->count;
  if (glob(pattern, GLOB_NOSORT, NULL, &matches) == 0)
    for (size_t i = 0; i < matches.gl_pathc; i++) add_name(paths, format("%s", matches.gl_pathv[i]));
  globfree(&matches);
  sort_naturally(paths, first);
  return paths->count > first || fail("%s: no file matches '%s' in %s", key, pattern, real_path("."));
}

bool expand_patterns(const char *key, struct names patterns, struct names *paths) {
  for (int64_t p = 0; p < patterns.count; p++)
    if (!expand_pattern(key, patterns.items[p], paths)) return false;
  return check_distinct_files(key, *paths);
}

static bool list_below(const char *folder, int depth, struct names *paths) {
  if (depth > 8) return fail("%s: folders are nested more than 8 deep; does a link lead back up?", folder);
  DIR *listing = opendir(folder);
  if (!listing) return fail_on_file(folder, "list");
  bool ok = true;
  for (struct dirent *entry; ok && (entry = readdir(listing));) {
    if (entry->d_name[0] == '.') continue;
    const char *path = format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", entry->d_name);
    if (is_folder(path))
      ok = list_below(path, depth + 1, paths);
    else
      add_name(paths, path);
  }
  closedir(listing);
  return ok;
}

bool list_folder(const char *folder, struct names *paths) {
  int64_t first = paths->count;
  if (!list_below(folder, 0, paths)) return false;
  sort_naturally(paths, first);
  return true;
}

bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool check_regular_file(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || access(path, R_OK) != 0) return fail_on_file(path, "read");
  return S_ISREG(status.st_mode) || fail("%s is not a regular file", path);
}

bool check_distinct_files(const char *key, struct names paths) {
  struct stat *files = lasting(paths.count, sizeof *files);
  for (int64_t i = 0; i < paths.count; i++) {
    if (!check_regular_file(paths.items[i])) return false;
    stat(paths.items[i], &files[i]);
    for (int64_t j = 0; j < i; j++)
      if (files[i].st_ino == files[j].st_ino && files[i].st_dev == files[j].st_dev)
        return fail("%s names one file twice, as %s and %s", key, paths.items[j], paths.items[i]);
  }
  release(files);
  return true;
}

const char *real_path(const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? format("%s", resolved) : NULL;
}

const char *parent_of(const char *path) { return dirname(format("%s", path)); }

const char *last_part(const char *path) { return basename(format("%s", path)); }
