/* Works out paths, and makes and removes folders. */
#include "output/folders.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/paths.h"

/* ---- Paths ---- */

const char *path_in_folder(struct context *ctx, const char *folder, const char *name) {
  if (same_text(name, "..")) return parent_of(ctx, folder);
  if (same_text(name, ".")) return folder;
  return format(ctx, "%s/%s", same_text(folder, "/") ? "" : folder, name);
}

const char *absolute_path(struct context *ctx, const char *path, bool follows_links) {
  if (same_text(path, "/")) return path;
  if (same_text(path, ".")) {
    const char *current = real_path(ctx, ".");
    return current ? current : "/";
  }

  const char *parent = absolute_path(ctx, parent_of(ctx, path), follows_links);
  const char *whole = path_in_folder(ctx, parent, last_part(ctx, path));
  const char *real = follows_links ? real_path(ctx, whole) : NULL;
  return real ? real : whole;
}

struct names paths_below_common_folder(struct context *ctx, struct names paths) {
  struct names below = {0};
  for (int64_t i = 0; i < paths.count; i++) add_name(ctx, &below, absolute_path(ctx, paths.items[i], false));
  if (!below.count) return below;

  const char *common = parent_of(ctx, below.items[0]);
  for (int64_t i = 0; i < below.count; i++)
    while (!is_within(below.items[i], common)) common = parent_of(ctx, common);

  size_t skipped = same_text(common, "/") ? 1 : strlen(common) + 1;
  for (int64_t i = 0; i < below.count; i++) below.items[i] += skipped;
  return below;
}

/* ---- Folders ---- */

bool make_folders(struct context *ctx, const char *path) {
  if (is_folder(ctx, path)) return true;
  if (!make_folders(ctx, parent_of(ctx, path))) return false;
  return mkdir(path, ACCESSPERMS) == 0 || fail_on_file(ctx, path, "make the folder");
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status;
  (void)kind;
  return position->level > 0 ? remove(path) : 0;
}

bool empty_folder(const char *path) {
  enum { MOST_OPEN_FOLDERS = 16 };
  return nftw(path, remove_inner, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0;
}

void remove_folder(const char *path) {
  if (empty_folder(path)) rmdir(path);
}

void copy_folder_permissions(const char *folder, const struct stat *original) {
  enum { OTHERS_TO_GROUP = 3 }; /* bits of the mode */
  bool same_group = chown(folder, (uid_t)-1, original->st_gid) == 0;
  mode_t mode = original->st_mode | S_IRWXU;
  mode_t as_others = (mode & S_IRWXO) << OTHERS_TO_GROUP;
  chmod(folder, same_group ? mode : (mode & ~S_IRWXG) | (mode & as_others));
}
