/* Works out from the permissions of the inputs, and of the folders above them, who may read the results. */
#include "output/privacy.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "support/paths.h"

/* With an access control list, the group's bits of the mode no longer say what the file's group may do. */
static bool has_access_list(const char *path) { return getxattr(path, "system.posix_acl_access", NULL, 0) > 0; }

/* Narrows the audience to those who may read a file, or pass through a folder. */
static void narrow(struct audience *audience, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return;
  bool group_may = status.st_mode & (S_ISDIR(status.st_mode) ? S_IXGRP : S_IRGRP);
  bool others_may = status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH);
  if (group_may && others_may) return;

  bool group_fits = audience->reach == EVERYBODY || (audience->reach == ONE_GROUP && audience->group == status.st_gid);
  audience->reach = group_may && group_fits && !has_access_list(path) ? ONE_GROUP : ONLY_OWNER;
  audience->group = status.st_gid;
}

static void narrow_by_input(struct context *ctx, struct audience *audience, const char *input, const char *directory) {
  const char *path = real_path(ctx, input); /* NULL for a data set in memory */
  for (; path && !is_within(directory, path); path = parent_of(ctx, path)) narrow(audience, path);
}

struct audience audience_of(struct context *ctx, struct names inputs, const char *directory) {
  struct audience audience = {.reach = EVERYBODY};
  for (int64_t i = 0; i < inputs.count; i++) {
    struct names files = {0};
    if (!is_folder(ctx, inputs.items[i]))
      add_name(ctx, &files, inputs.items[i]);
    else if (!list_folder(ctx, inputs.items[i], &files))
      audience.reach = ONLY_OWNER;
    for (int64_t f = 0; f < files.count; f++) narrow_by_input(ctx, &audience, files.items[f], directory);
  }
  return audience;
}

bool restrict_to_audience(struct context *ctx, const char *path, struct audience audience) {
  if (audience.reach == EVERYBODY) return true;
  struct stat status;
  if (stat(path, &status) != 0) return fail_on_file(ctx, path, "read the permissions");

  bool group_may = audience.reach == ONE_GROUP && audience.group == status.st_gid && !has_access_list(path);
  mode_t mode = status.st_mode & (group_may ? S_IRWXU | S_IRWXG : S_IRWXU);
  return mode == (status.st_mode & ACCESSPERMS) || chmod(path, mode) == 0 ||
         fail_on_file(ctx, path, "make the result as private as the input");
}
