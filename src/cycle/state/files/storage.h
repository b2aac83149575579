/* Where a variable's values are stored, and what the dimensions of its arrays mean. */
#ifndef KAIROS_STATE_STORAGE_H
#define KAIROS_STATE_STORAGE_H

#include "dataset/slabs.h"
#include "state/model/variable.h"

/* A coordinate varies along at most a cube's faces, their rows and their columns. */
enum { MAX_SPANS = 3 };

/* An array that lies along a variable's dimensions, such as a coordinate or a mask. companion.h fills it in. */
struct companion {
  const struct array *array; /* NULL if there is none. */
  bool in_grid_file;
  int along[MAX_DIMENSIONS];        /* For each of its dimensions, the variable's; or -1. */
  int span_count, spans[MAX_SPANS]; /* The variable's spatial dimensions that it varies along, in ascending order. */
};

enum { X_COORDINATE, Y_COORDINATE, LEVEL_COORDINATE, COORDINATES };

struct storage {
  /* The members lie in one file each, or several to a file. Each such file is repeated for every tile. */
  int64_t file_count, tile_count;
  const struct array **arrays; /* [file][tile] */
  const int64_t *tile_numbers;
  const struct array *array; /* The first of them. */
  bool is_companion;         /* It was described along another variable, and cannot be found by its name. */

  struct layout layout;
  int time, face;   /* The dimensions that count times and a cube's faces, or -1. */
  unsigned further; /* A bit for each dimension that has no other meaning. */
  struct slabs slabs;
  struct companion coordinates[COORDINATES];
};

/* Whether a dimension, which may be -1, counts neither members nor times. */
bool is_spatial(const struct storage *storage, int dimension);

static inline bool is_further(const struct storage *storage, int dimension) {
  return (storage->further >> dimension & 1) != 0;
}

/* The length of a dimension, or 1 if it is -1. */
static inline int64_t length_of(const struct storage *storage, int dimension) {
  return dimension < 0 ? 1 : (int64_t)storage->array->lengths[dimension];
}

/* Lists the spatial dimensions that are longer than 1, and returns how many there are. */
int list_long_dimensions(const struct storage *storage, int dimensions[MAX_DIMENSIONS]);

/* An array has a part for each face and each index of the further dimensions. */
int64_t part_count(const struct variable *variable);
/* `holder` is an index into the storage's arrays. */
struct slabs slabs_of(const struct variable *variable, int64_t holder, int64_t part);

/* The files that hold the first tile, in the members' order. */
struct names member_paths(struct context *ctx, const struct storage *storage);

#endif
