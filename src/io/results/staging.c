#include "io/results/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/paths.h"
#include "support/ranks.h"

static const char *join(struct context *ctx, const char *folder, const char *name) {
  if (same_text(name, "..")) return parent_of(ctx, folder);
  return same_text(name, ".") ? folder : format(ctx, "%s/%s", same_text(folder, "/") ? "" : folder, name);
}

/* Without "." and "..". With `follow`, also without links, as far as the path exists. */
static const char *absolute(struct context *ctx, const char *path, bool follow) {
  if (same_text(path, "/")) return path;
  const char *whole = same_text(path, ".")
                          ? real_path(ctx, ".")
                          : join(ctx, absolute(ctx, parent_of(ctx, path), follow), last_part(ctx, path));
  if (!whole) return "/";
  const char *real = follow ? real_path(ctx, whole) : NULL;
  return real ? real : whole;
}

static bool is_within(const char *path, const char *folder) {
  size_t length = same_text(folder, "/") ? 0 : strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

struct names paths_below_common_folder(struct context *ctx, struct names paths) {
  struct names below = {0};
  const char *common = NULL;
  for (int64_t i = 0; i < paths.count; i++) {
    add_name(ctx, &below, absolute(ctx, paths.items[i], false));
    if (!common) common = parent_of(ctx, below.items[0]);
    while (!is_within(below.items[i], common)) common = parent_of(ctx, common);
  }
  for (int64_t i = 0; i < below.count; i++) below.items[i] += same_text(common, "/") ? 1 : strlen(common) + 1;
  return below;
}

const char *staged_path(struct context *ctx, const struct staging *staging, const char *result) {
  return join(ctx, staging->partial, result);
}

static const char *hidden_sibling(struct context *ctx, const struct staging *staging, const char *suffix) {
  return join(ctx, parent_of(ctx, staging->target),
              format(ctx, ".%s.kairos-%s", last_part(ctx, staging->target), suffix));
}

static bool check_inputs_safe(struct context *ctx, const struct staging *staging, struct names inputs) {
  struct stat *files = allocate(ctx, inputs.count, sizeof *files), result;
  for (int64_t i = 0; i < inputs.count; i++) {
    stat(on_disk(ctx, inputs.items[i]), &files[i]);
    /* Neither the file, nor a link on the way to it. */
    const char *places[] = {absolute(ctx, inputs.items[i], true), absolute(ctx, parent_of(ctx, inputs.items[i]), true),
                            absolute(ctx, inputs.items[i], false)};
    for (int p = 0; p < LENGTH(places); p++)
      if (is_within(places[p], staging->target) || is_within(places[p], staging->partial))
        return fail(ctx,
                    "Output/Directory: %s holds the input %s, which could be overwritten; give the results a folder of "
                    "their own",
                    staging->directory, inputs.items[i]);
  }
  for (int64_t r = 0; r < staging->results.count; r++) {
    const char *name = staging->results.items[r];
    if (find_name(staging->results, name) < r)
      return fail(ctx, "two results would be named %s; rename the input", name);
    if (stat(join(ctx, staging->target, name), &result) != 0) continue;
    if (S_ISDIR(result.st_mode)) return fail(ctx, "Output/Directory: %s/%s is a folder", staging->directory, name);
    for (int64_t i = 0; i < inputs.count; i++)
      if (result.st_ino == files[i].st_ino && result.st_dev == files[i].st_dev)
        return fail(ctx,
                    "Output/Directory: %s/%s is a link to the input %s, which must not be overwritten; remove the link",
                    staging->directory, name, inputs.items[i]);
  }
  return true;
}

static bool check_replaceable(struct context *ctx, const struct staging *staging) {
  struct stat target, above;
  const char *parent = parent_of(ctx, staging->target);
  while (stat(parent, &above) != 0) parent = parent_of(ctx, parent);
  if (!S_ISDIR(above.st_mode)) return fail(ctx, "Output/Directory: %s is not a folder", parent);
  if (access(parent, W_OK) != 0) return fail_on_file(ctx, parent, "make the results' folder there");
  if (lstat(staging->target, &target) != 0) return true;
  if (!S_ISDIR(target.st_mode)) return fail(ctx, "Output/Directory: %s is not a folder", staging->directory);
  if (access(staging->target, W_OK) != 0) return fail_on_file(ctx, staging->directory, "write there");
  return target.st_dev == above.st_dev ||
         fail(ctx, "Output/Directory: %s is a mount point, which cannot be replaced whole; name a folder in it",
              staging->directory);
}

bool plan_staging(struct context *ctx, const char *directory, struct names results, struct names inputs,
                  struct staging *staging) {
  *staging = (struct staging){directory, absolute(ctx, directory, true), NULL, results, -1};
  staging->partial = hidden_sibling(ctx, staging, "partial");
  return agree(ctx, ctx->rank != 0 || (check_inputs_safe(ctx, staging, inputs) && check_replaceable(ctx, staging)));
}

static bool make_folders(struct context *ctx, const char *path) {
  return is_folder(ctx, path) || (make_folders(ctx, parent_of(ctx, path)) &&
                                  (mkdir(path, 0777) == 0 || fail_on_file(ctx, path, "make the folder")));
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)kind;
  return position->level > 0 ? remove(path) : 0;
}

static bool empty_folder(const char *path) {
  return nftw(path, remove_inner, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0;
}

static void remove_folder(const char *path) {
  if (empty_folder(path)) rmdir(path);
}

/* The lock dies with its process, so a folder that nobody has locked is what a killed run left. */
static bool claim_partial_folder(struct context *ctx, struct staging *staging) {
  if (!make_folders(ctx, parent_of(ctx, staging->partial))) return false;
  if (mkdir(staging->partial, 0777) != 0 && errno != EEXIST)
    return fail_on_file(ctx, staging->partial, "make the folder");
  int lock = open(staging->partial, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock < 0) return fail_on_file(ctx, staging->partial, "open the folder");
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock);
    return fail(ctx, "Output/Directory: another run is writing to %s", staging->directory);
  }
  staging->lock = lock;
  const char *previous = hidden_sibling(ctx, staging, "previous");
  if (access(staging->target, F_OK) != 0) rename(previous, staging->target);
  if (is_folder(ctx, staging->target)) remove_folder(previous);
  if (!empty_folder(staging->partial)) return fail_on_file(ctx, staging->partial, "empty the folder");
  for (int64_t r = 0; r < staging->results.count; r++)
    if (!make_folders(ctx, parent_of(ctx, staged_path(ctx, staging, staging->results.items[r])))) return false;
  return true;
}

static void end_staging(void *what) {
  const struct staging *staging = what;
  if (staging->lock < 0) return;
  remove_folder(staging->partial);
  close(staging->lock);
}

bool begin_staging(struct context *ctx, struct staging *staging) {
  close_later(ctx, end_staging, staging);
  return agree(ctx, ctx->rank != 0 || claim_partial_folder(ctx, staging));
}

void start_flush(const char *path) {
  int file = open(path, O_RDONLY);
  if (file >= 0) sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE), close(file);
}

/* A full disk may show only now. */
static bool flush(struct context *ctx, const char *path) {
  int file = open(path, O_RDONLY);
  bool ok = (file >= 0 && fsync(file) == 0) || fail_on_file(ctx, path, "write");
  if (file >= 0) close(file);
  return ok;
}

/* Hard links leave the directory as it is until the rename, and a log that is open stays the same file. */
static bool link_other_files(struct context *ctx, const struct staging *staging, const char *folder,
                             struct names earlier) {
  struct names entries = {0};
  bool ok = list_entries(ctx, join(ctx, staging->target, folder), &entries);
  for (int64_t e = 0; ok && e < entries.count; e++) {
    const char *name = same_text(folder, ".") ? entries.items[e] : join(ctx, folder, entries.items[e]);
    const char *old = join(ctx, staging->target, name), *new = staged_path(ctx, staging, name);
    struct stat status;
    if (lstat(old, &status) == 0 && S_ISDIR(status.st_mode))
      ok = make_folders(ctx, new) &&
           (chmod(new, status.st_mode | S_IRWXU), link_other_files(ctx, staging, name, earlier));
    else if (find_name(earlier, printable(ctx, name)) < 0 && find_name(staging->results, name) < 0)
      ok = link(old, new) == 0 || fail_on_file(ctx, old, "keep this beside the new results");
  }
  if (entries.count) rmdir(staged_path(ctx, staging, folder)); /* fails unless it held only earlier results */
  return ok;
}

static bool swap_in(struct context *ctx, struct staging *staging, struct names earlier) {
  struct stat status;
  if (stat(staging->target, &status) != 0)
    return rename(staging->partial, staging->target) == 0 || fail_on_file(ctx, staging->directory, "write");
  chmod(staging->partial, status.st_mode);
  if (!link_other_files(ctx, staging, ".", earlier)) return false;
  if (renameat2(AT_FDCWD, staging->partial, AT_FDCWD, staging->target, RENAME_EXCHANGE) == 0) return true;
  /* NFS and Lustre cannot exchange. After a kill between these renames, the next run puts the old results back. */
  const char *previous = hidden_sibling(ctx, staging, "previous");
  if (errno != EINVAL || rename(staging->target, previous) != 0)
    return fail_on_file(ctx, staging->directory, "replace");
  bool ok = rename(staging->partial, staging->target) == 0 || fail_on_file(ctx, staging->directory, "replace");
  if (ok)
    remove_folder(previous);
  else
    rename(previous, staging->target);
  return ok;
}

bool publish(struct context *ctx, struct staging *staging, struct names earlier) {
  bool ok = true;
  for (int64_t r = ctx->rank; ok && r < staging->results.count; r += ctx->ranks)
    ok = flush(ctx, staged_path(ctx, staging, staging->results.items[r]));
  return agree(ctx, ok) && agree(ctx, ctx->rank != 0 || swap_in(ctx, staging, earlier));
}
