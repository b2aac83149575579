/* Finding input files. */
#ifndef KAIROS_COMMAND_PATHS_H
#define KAIROS_COMMAND_PATHS_H

#include "command/support/text.h"

/* What a path or glob pattern names, in natural order. Fails, naming the setting `key`, if that is nothing. */
bool expand_pattern(const char *key, const char *pattern, struct names *paths);
/* All patterns' files, none of which may come twice. */
bool expand_patterns(const char *key, struct names patterns, struct names *paths);
/* Adds every file below a folder, but for hidden ones. */
bool list_folder(const char *folder, struct names *paths);

/* Those from `first` on. */
void sort_naturally(struct names *paths, int64_t first);

bool is_folder(const char *path);
/* Refuses pipes and devices, which could block and cannot be read by several ranks. */
bool check_regular_file(const char *path);
bool check_distinct_files(const char *key, struct names paths);

/* Absolute and free of links; NULL if it does not exist. */
const char *real_path(const char *path);
const char *parent_of(const char *path);
const char *last_part(const char *path);

/* Records the failure of a system call, from errno: "PATH: cannot ACTION: reason". Returns false. */
bool fail_on_file(const char *path, const char *action);

#endif
