/* How models mark a file as one process' part of a larger one, and where that part lies in the whole.
 *
 *   NEMO, XIOS   restart_0003.nc   the global attributes DOMAIN_number, DOMAIN_position_first and others like them
 *   FMS, MOM6    MOM.res.nc.0003   NumFilesInSet, and domain_decomposition on the variables of the axes
 *   UCLA's ROMS  rst.03.nc         partition = node, nodes, first xi, first eta; CROCO calls this partition_ucla
 *   Early CROCO  rst.03.nc         partition = column, row, columns, rows */
#ifndef KAIROS_SUBDOMAINS_H
#define KAIROS_SUBDOMAINS_H

#include "dataset/dataset.h"

enum convention { BY_NEMO, BY_FMS, BY_ROMS, BY_EARLY_CROCO };

/* Where a part lies along a dimension that is split. */
struct span {
  const char *dimension;
  int64_t offset, length;
  int64_t halos[2]; /* So many cells at its start and at its end belong to its neighbours. */
  int64_t whole;    /* The whole's length; 0 until it is known. */
};

enum { MOST_SPANS = 8 };

struct subdomain {
  const char *path;
  enum convention convention;
  int64_t number, total;
  int64_t columns; /* Of the processes, in early CROCO. */
  int span_count;
  struct span spans[MOST_SPANS];
};

/* A path, cut around the digits that number the parts. */
struct numbered_path {
  const char *path;
  int begin, end; /* They are equal if there are no such digits. */
  int64_t number;
};

/* FMS puts the number last. The others put it before ".nc", which the level of a nest may follow. */
struct numbered_path find_part_number(const char *path, enum convention convention);
/* The path with another text in place of the number. */
const char *with_part_number(struct context *ctx, struct numbered_path path, const char *text);
/* The path that another part would have. */
const char *path_of_part(struct context *ctx, const struct subdomain *any, int64_t number);

/* Returns false for a whole file. That may still have the attributes of a part, since some tools that join keep them.
 */
bool read_subdomain(struct context *ctx, const struct dataset *dataset, struct subdomain *subdomain);
/* Whether a part that has no others beside it may be a whole file after all. */
bool may_be_whole(const struct subdomain *subdomain);

/* Checks that parts, in the order of their numbers, make up the file `name`, and completes their spans. */
bool fit_subdomains(struct context *ctx, const char *name, int64_t count, struct subdomain *parts);

#endif
