/* A rank's share of values on a grid, and the tiles in which they pass to and from files. */
#ifndef KAIROS_COMMAND_FIELD_H
#define KAIROS_COMMAND_FIELD_H

#include <kairos.h>

#include "command/grid/grid.h"
#include "command/support/dataset.h"

struct field {
  const struct grid *grid;
  int64_t members, levels;
  int64_t first, count; /* this rank's cells */
  kairos_element element;
  void *data; /* [member][level][cell − first]; NaN where masked */
};

/* For this rank's cells of the grid. The caller frees `data`. */
struct field new_field(const struct grid *grid, int64_t members, int64_t levels, kairos_element element);

static inline int64_t field_index(const struct field *field, int64_t member, int64_t level, int64_t cell) {
  return (member * field->levels + level) * field->count + cell - field->first;
}

static inline double field_value(const struct field *field, int64_t index) {
  return field->element == KAIROS_FLOAT ? ((const float *)field->data)[index] : ((const double *)field->data)[index];
}

static inline void set_field_value(const struct field *field, int64_t index, double value) {
  if (field->element == KAIROS_FLOAT)
    ((float *)field->data)[index] = (float)value;
  else
    ((double *)field->data)[index] = value;
}

enum role { MEMBER, LEVEL, ROW, COLUMN, ROLES };

/* What an array's dimensions mean. */
struct layout {
  int place[ROLES];             /* the dimension that has each role, or -1 */
  size_t fixed[MAX_DIMENSIONS]; /* the index taken along a dimension without a role, such as time */
};

#define NO_LAYOUT ((struct layout){.place = {-1, -1, -1, -1}})

/* The role of a dimension, or ROLES. */
int role_of(const struct layout *layout, int dimension);

/* A division of an array into tiles of a few megabytes, made of whole chunks where those are no larger. */
struct tiling {
  struct layout layout;
  int rank;
  int64_t extent[ROLES], shape[ROLES];
};

struct tile {
  int64_t start[ROLES], count[ROLES], strides[ROLES], size;
  size_t slab_start[MAX_DIMENSIONS], slab_count[MAX_DIMENSIONS]; /* as netCDF takes it */
};

/* `array` needs only its shape if `chunks`, its chunks' lengths, is NULL. */
struct tiling plan_tiles(const struct array *array, const struct layout *layout, const size_t *chunks);
struct tiling plan_stored_tiles(const struct array *array, const struct layout *layout);
int64_t largest_tile(const struct tiling *tiling);

/* Tile `number` of those that cover the cells from `begin` to `end`, cut to their rows. False past the last. */
bool get_tile(const struct tiling *tiling, int64_t begin, int64_t end, int64_t number, struct tile *tile);

/* Consecutive cells of a tile. They are strides[COLUMN] apart in it, from `offset` on. */
struct run {
  int64_t number, member, level, cell, length, offset;
};

/* Steps `run`, which starts as zeros, through a tile's cells from `begin` to `end`. */
bool next_run(const struct tile *tile, int64_t columns, int64_t begin, int64_t end, struct run *run);

#endif
