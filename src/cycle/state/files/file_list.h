/* Lists of an ensemble's files, and the ways in which two files can resemble each other. */
#ifndef KAIROS_STATE_FILE_LIST_H
#define KAIROS_STATE_FILE_LIST_H

#include "dataset/dataset.h"

enum { NO_TILE = -1 };

struct ensemble_file {
  const char *path;
  const char *origin;            /* The folder that a pattern matched; or `path` itself, if it matched the file. */
  int64_t pattern;               /* The index of that pattern. */
  int64_t tile;                  /* The number after `Tile Prefix` in its name, or NO_TILE. */
  const struct dataset *dataset; /* NULL for a file that is only copied. */
  const char *loss;              /* Why it cannot be read, if another member's data set stands in for it; or NULL. */
  bool holds_variables;          /* It has one of the variables to analyse. */
};

struct file_list {
  int64_t count;
  struct ensemble_file *items;
};

void append_file(struct context *ctx, struct file_list *files, struct ensemble_file file);

static inline bool was_found_in_folder(const struct ensemble_file *file) { return file->origin != file->path; }

/* The path from which its contents are read. */
static inline const char *source_of(const struct ensemble_file *file) {
  return file->loss && file->dataset ? file->dataset->path : file->path;
}

/* NULL if the file has no such array, or is no data set. */
const struct array *array_in_file(const struct ensemble_file *file, const char *name);

/* The first of the names, which '|' separates, that one of the files has; or NULL. */
const char *first_present(struct context *ctx, const struct file_list *files, const char *names);

/* ---- By their contents ---- */

/* A digest of the names of a data set's arrays. The files of two members have the same. */
uint64_t contents_digest(const struct dataset *dataset);

/* The first data set of each such kind, from one list and then from the other. `second` may be NULL. */
struct file_list unlike_files(struct context *ctx, const struct file_list *first, const struct file_list *second);

/* ---- By their paths ---- */

/* In how many numbers two paths differ, or -1 if they differ otherwise. */
int differing_numbers(const char *a, const char *b);

/* A digest of a path without its digits. Paths that differ only in numbers have the same. */
uint64_t path_digest(const char *path);

#endif
