/* Finds the other parts of a file that a model has split by process, and opens them all as one data set. That has the
 * parts' path with a star for their number, such as "mem1/restart_*.nc". */
#ifndef KAIROS_JOINING_H
#define KAIROS_JOINING_H

#include "dataset/dataset.h"

/* Gives the path of the data set that a file is a part of, or else `path` itself, which may be that of anything. */
bool find_whole(struct context *ctx, const char *path, const char **whole);
/* Does so for the paths from `first` on, and drops those whose data set is in the list already. */
bool join_parts(struct context *ctx, struct names *paths, int64_t first);

/* The files that lie behind these paths. Each path keeps its place, where a split file has its first part. The other
 * parts follow at the end. */
struct names files_behind(struct context *ctx, struct names paths);
/* What a setting should say to name the data set of this path and nothing else. For a split file that is the path of
 * its first part, if the star would match other files too. */
const char *pattern_of(struct context *ctx, const char *path);

/* FMS writes no part where there is only land. Fails if one of two members lacks a part that the other has. */
bool check_same_parts(struct context *ctx, const struct dataset *a, const struct dataset *b);

#endif
