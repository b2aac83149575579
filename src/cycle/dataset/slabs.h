/* The slabs in which a field passes to and from an array. */
#ifndef KAIROS_SLABS_H
#define KAIROS_SLABS_H

#include "dataset/dataset.h"
#include "grid/field.h"

enum role { MEMBER, LEVEL, ROW, COLUMN, ROLES };

/* What an array's dimensions mean. */
struct layout {
  int place[ROLES];             /* The dimension that has each role, or -1. */
  size_t fixed[MAX_DIMENSIONS]; /* The index that is taken along a dimension without a role, such as time. */
};

#define NO_LAYOUT ((struct layout){.place = {-1, -1, -1, -1}})

/* The role of a dimension, or ROLES. */
int role_of(const struct layout *layout, int dimension);

/* A division of an array into slabs of a few megabytes, made of whole chunks where those are no larger. */
struct slabs {
  struct layout layout;
  int rank;
  int64_t extent[ROLES], shape[ROLES];
  int64_t origin[ROLES]; /* Where the array begins in its field. */
};

struct slab {
  int64_t start[ROLES], count[ROLES], strides[ROLES], size;      /* In the field. */
  size_t file_start[MAX_DIMENSIONS], file_count[MAX_DIMENSIONS]; /* As netCDF takes it. */
};

/* `array` needs only its shape if `chunks`, its chunks' lengths, is NULL. */
struct slabs plan_slabs(const struct array *array, const struct layout *layout, const size_t *chunks);
struct slabs plan_stored_slabs(struct context *ctx, const struct array *array, const struct layout *layout);
int64_t largest_slab(const struct slabs *slabs);

/* Slab `number` of those that cover the cells from `begin` to `end`, cut to their rows. False past the last. */
bool get_slab(const struct slabs *slabs, int64_t begin, int64_t end, int64_t number, struct slab *slab);

/* Consecutive cells of a slab. They are strides[COLUMN] apart in it, from `offset` on. */
struct run {
  int64_t number, member, level, cell, length, offset;
};

/* Steps `run`, which starts as zeros, through a slab's cells from `begin` to `end`. */
bool next_run(const struct slab *slab, int64_t columns, int64_t begin, int64_t end, struct run *run);

#endif
