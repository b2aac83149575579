/* Where a variable's values are stored. */
#ifndef KAIROS_STORAGE_H
#define KAIROS_STORAGE_H

#include "dataset/slabs.h"
#include "state/model/variable.h"

/* An array that lies along a variable's dimensions, such as a coordinate or a mask. */
struct companion {
  const struct array *array; /* NULL if there is none */
  bool in_grid_file;
  int along[MAX_DIMENSIONS]; /* for each of its dimensions the variable's, or -1 */
  int span_count, spans[3];  /* the variable's spatial dimensions that it varies along, ascending */
};

struct storage {
  int64_t file_count, tile_count; /* each member's values, or all members', are in a file per tile */
  const struct array **arrays;    /* [file][tile] */
  const int64_t *tile_numbers;
  const struct array *array; /* the first */
  bool is_companion;

  struct layout layout;
  int time, face;   /* dimensions, or -1 */
  unsigned further; /* a bit for each dimension that has no other meaning */
  struct slabs slabs;
  struct companion coordinates[3]; /* x, y and the level */
};

/* An array has a part for each face and each index of the further dimensions. */
int64_t part_count(const struct variable *variable);
/* `holder` indexes the storage's arrays. */
struct slabs slabs_of(const struct variable *variable, int64_t holder, int64_t part);

/* The files that hold the first tile, in the members' order. */
struct names member_paths(struct context *ctx, const struct storage *storage);

bool is_spatial(const struct storage *storage, int dimension);

/* How an array may match a variable, besides by the names of its dimensions. */
enum matching {
  BY_LENGTH = 1, /* where only one dimension has that length */
  BY_ORDER = 2,  /* counting from the last */
  STAGGERED = 4  /* by order alone, with lengths that differ by one */
};

/* Fills in where the companion's array lies. It may have `spare` longer dimensions of its own. */
bool fit_companion(const struct storage *storage, int matching, int spare, struct companion *companion);

/* The array's index for the chosen time and one of the file's members, and 0 along its other dimensions. */
void companion_start(const struct storage *storage, const struct companion *companion, size_t member, size_t *start);

#endif
