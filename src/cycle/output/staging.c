/* Plans, makes and publishes the hidden folder in which the results are written. */
#include "output/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/paths.h"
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

/* Whether the results would take the place only of earlier results that nobody has changed. */
static bool check_nothing_lost(struct context *ctx, const struct staging *staging) {
  static const char advice[] = "move it away, or name another folder";
  for (int64_t r = 0; r < staging->results.count; r++)
    for (const char *folder = parent_of(ctx, staging->results.items[r]); !same_text(folder, ".");
         folder = parent_of(ctx, folder)) {
      struct stat status;
      if (lstat(join(ctx, staging->target, folder), &status) == 0 && !S_ISDIR(status.st_mode))
        return fail(ctx, "Output/Directory: %s/%s is a file or a link, where the results need a folder; %s",
                    staging->directory, folder, advice);
    }

  const char *foreign = first_foreign_file(ctx, staging->target, staging->results);
  return !foreign || fail(ctx,
                          "Output/Directory: a result would replace %s/%s, which Kairos did not write or which has "
                          "been changed since; %s",
                          staging->directory, foreign, advice);
}

bool plan_staging(struct context *ctx, const char *directory, struct names results, struct names inputs,
                  struct staging *staging) {
  *staging = (struct staging){
      .directory = directory, .target = absolute(ctx, directory, true), .results = results, .lock = -1};
  staging->partial = hidden_sibling(ctx, staging, "partial");
  if (ctx->rank != 0) return agree(ctx, true);

  staging->audience = audience_of(ctx, inputs, staging->target);
  return agree(ctx, check_inputs_safe(ctx, staging, inputs) && check_replaceable(ctx, staging) &&
                        check_nothing_lost(ctx, staging));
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

/* Puts back the directory of a run that was killed between the two renames of `swap_in`. */
static bool restore_directory(struct context *ctx, const struct staging *staging) {
  const char *previous = hidden_sibling(ctx, staging, "previous");
  return !is_folder(ctx, previous) || rename(previous, staging->target) == 0 ||
         fail(ctx,
              "Output/Directory: a run that was killed left the earlier files of %s in %s; move or remove that folder",
              staging->directory, previous);
}

/* Closes the partial folder to others. If the directory hands its group down to new files, so does this folder. */
static void make_private(const struct staging *staging) {
  struct stat status;
  bool as_directory = stat(staging->target, &status) == 0 && fchown(staging->lock, (uid_t)-1, status.st_gid) == 0;
  bool is_open = !as_directory && fstat(staging->lock, &status) == 0 && status.st_mode & (S_IRWXG | S_IRWXO);
  if (as_directory || is_open) fchmod(staging->lock, S_IRWXU | (status.st_mode & S_ISGID));
}

/* Finds the mode of a new folder by making one, since a library cannot read the umask without changing it. */
static bool find_folder_mode(struct context *ctx, struct staging *staging) {
  const char *probe = staged_path(ctx, staging, "probe");
  struct stat status;
  if (mkdir(probe, ACCESSPERMS) != 0 || stat(probe, &status) != 0 || rmdir(probe) != 0)
    return fail_on_file(ctx, staging->partial, "write there");
  staging->folder_mode = status.st_mode;
  return true;
}

/* The lock dies with its process, so a folder that nobody has locked is what a killed run left. */
static bool claim_partial_folder(struct context *ctx, struct staging *staging) {
  if (!make_folders(ctx, parent_of(ctx, staging->partial))) return false;
  if (mkdir(staging->partial, S_IRWXU) != 0 && errno != EEXIST)
    return fail_on_file(ctx, staging->partial, "make the folder");
  int lock = open(staging->partial, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock < 0) return fail_on_file(ctx, staging->partial, "open the folder");
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock);
    return fail(ctx, "Output/Directory: another run is writing to %s", staging->directory);
  }
  staging->lock = lock;

  if (!restore_directory(ctx, staging)) return false;
  if (!empty_folder(staging->partial)) return fail_on_file(ctx, staging->partial, "empty the folder");
  make_private(staging);
  if (!find_folder_mode(ctx, staging)) return false;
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

/* Gives a folder the group and the mode of the one that it stands in for. No other group inherits that one's rights. */
static void copy_permissions(const char *folder, const struct stat *original) {
  bool same_group = chown(folder, (uid_t)-1, original->st_gid) == 0;
  mode_t mode = original->st_mode | S_IRWXU;
  mode_t as_others = (mode & S_IRWXO) << 3;
  chmod(folder, same_group ? mode : (mode & ~S_IRWXG) | (mode & as_others));
}

/* Hard links leave the directory as it is until the rename, and a log that is open stays the same file. */
static bool link_other_files(struct context *ctx, const struct staging *staging, const char *folder) {
  struct names entries = {0};
  if (!list_entries(ctx, join(ctx, staging->target, folder), &entries)) return false;
  for (int64_t e = 0; e < entries.count; e++) {
    const char *name = same_text(folder, ".") ? entries.items[e] : join(ctx, folder, entries.items[e]);
    const char *old = join(ctx, staging->target, name);
    const char *new = staged_path(ctx, staging, name);
    struct stat status;
    if (lstat(old, &status) == 0 && S_ISDIR(status.st_mode)) {
      if (!make_folders(ctx, new) || !link_other_files(ctx, staging, name)) return false;
      copy_permissions(new, &status);
    } else if (find_name(staging->results, name) < 0 && link(old, new) != 0) {
      return fail_on_file(ctx, old, "keep this beside the new results");
    }
  }
  return true;
}

static bool swap_in(struct context *ctx, const struct staging *staging) {
  struct stat status;
  if (stat(staging->target, &status) != 0) {
    chmod(staging->partial, staging->folder_mode);
    return rename(staging->partial, staging->target) == 0 || fail_on_file(ctx, staging->directory, "write");
  }

  /* The analysis may have taken hours, in which anything may have come into the directory. */
  if (!check_nothing_lost(ctx, staging) || !link_other_files(ctx, staging, ".")) return false;
  copy_permissions(staging->partial, &status);
  if (renameat2(AT_FDCWD, staging->partial, AT_FDCWD, staging->target, RENAME_EXCHANGE) == 0) return true;

  /* NFS and Lustre cannot exchange. After a kill between these renames, the next run puts the old results back. */
  const char *previous = hidden_sibling(ctx, staging, "previous");
  if (errno != EINVAL || rename(staging->target, previous) != 0)
    return fail_on_file(ctx, staging->directory, "replace");
  if (rename(staging->partial, staging->target) != 0) {
    fail_on_file(ctx, staging->directory, "replace");
    rename(previous, staging->target);
    return false;
  }
  /* As after an exchange, the old directory goes with the partial folder. */
  if (rename(previous, staging->partial) != 0) remove_folder(previous);
  return true;
}

/* Gives the results their permissions, and the marks by which a later run knows them. */
static bool seal_results(struct context *ctx, const struct staging *staging) {
  for (int64_t r = 0; r < staging->results.count; r++)
    if (!restrict_to_audience(ctx, staged_path(ctx, staging, staging->results.items[r]), staging->audience))
      return false;
  mark_results(ctx, staging->partial, staging->results);
  return true;
}

bool publish(struct context *ctx, const struct staging *staging) {
  bool ok = true;
  for (int64_t r = ctx->rank; ok && r < staging->results.count; r += ctx->ranks)
    ok = flush(ctx, staged_path(ctx, staging, staging->results.items[r]));
  return agree(ctx, ok) && agree(ctx, ctx->rank != 0 || (seal_results(ctx, staging) && swap_in(ctx, staging)));
}
