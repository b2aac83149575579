/* Paths and folders, as the staging of results needs them. No call is collective. */
#ifndef KAIROS_FOLDERS_H
#define KAIROS_FOLDERS_H

#include <sys/stat.h>

#include "support/text.h"

/* A name in a folder. It may be "." or "..". */
const char *path_in_folder(struct context *ctx, const char *folder, const char *name);

/* An absolute path without "." and "..". With `follows_links` it is also without links, as far as it exists. */
const char *absolute_path(struct context *ctx, const char *path, bool follows_links);

/* Each path below the folder that is common to all. */
struct names paths_below_common_folder(struct context *ctx, struct names paths);

/* Makes a folder and any above it that are missing. */
bool make_folders(struct context *ctx, const char *path);

/* These neither follow links nor cross mount points. The first leaves the cause of a failure in errno. */
bool empty_folder(const char *path);
void remove_folder(const char *path);

/* Gives a folder the group and the mode of the one that it stands in for. No other group inherits that one's rights. */
void copy_folder_permissions(const char *folder, const struct stat *original);

#endif
