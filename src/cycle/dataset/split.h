/* The medium of a file that a model has split by process. Its parts are read and written where they are, and together
 * they appear as one data set. Where there is no part, as over land, its values are missing. */
#ifndef KAIROS_SPLIT_H
#define KAIROS_SPLIT_H

#include "dataset/subdomains.h"

struct part {
  struct dataset *dataset; /* Only the first part's is listed. */
  const int *ids;          /* Of its arrays, in the order of the first part's. */
};

struct split {
  int64_t count;
  struct part *parts;
  const struct subdomain *subdomains;
  const char **flaws; /* For each array, why its parts do not fit together; or NULL. */

  /* A copy keeps its changes of attributes until it can make them all with one opening of each part. */
  _Atomic int64_t change_count;
  struct change_of_attribute *changes;
};

/* Enters the parts as one data set. */
const struct dataset *enter_split(struct context *ctx, const char *path, struct split *split);

/* Which of a subdomain's spans lies along a dimension, or -1. */
int find_span(const struct subdomain *subdomain, const char *dimension);

/* Does as `open_copy`, for any data set in files. If that is split, `path` and `location` are those of the copy of any
 * one part, and the other copies lie beside it. */
bool open_copy_of(struct context *ctx, const struct dataset *original, const char *path, const char *location,
                  const struct dataset **copy);

#endif
