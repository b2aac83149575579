/* The tile is a thread's copy of some state rows. It is in double precision, whatever the type of the fields and of the
 * arithmetic, so tile.c and rows.c are compiled only for that.
 *
 * A panel is DOUBLE_LANES rows of one field, with a row in each lane. The tile holds `pitch` vectors for each panel:
 * one for each member, and then one for the control member. */
#ifndef KAIROS_CPU_TILE_H
#define KAIROS_CPU_TILE_H

#include "core/simd.h"
#include "solver/epilogue.h"

/* Sets of lanes are bits. */
typedef struct {
  const kairos_solver_field *field;
  int64_t offset[DOUBLE_LANES]; /* This counts elements of the field. A lane without a row repeats another's. */
  unsigned present;             /* These lanes hold a row. */
  unsigned writable;            /* The analysis may change these rows. */

  int contiguous; /* The offsets are consecutive. */
  int run;        /* This many panels from here on have all their rows side by side. */
  int paired;     /* The rows are of doubles, and each is directly followed by that of the next panel. */
} row_panel;

typedef struct {
  const kairos_batch *batch;
  int members;
  int innovations;
  double weight_scale; /* This is 1/√(m−1). */

  int capacity; /* The tile has room for this many panels. */
  size_t pitch;
  row_panel *panels;
  double *values;

  int64_t masked_rows;
} state_tile;

INLINE double *values_of_panel(const state_tile *tile, int panel) {
  return tile->values + panel * tile->pitch * DOUBLE_LANES;
}

/* Reads the rows of the first `count` panels from the fields. It also finds out how they lie in memory. */
#define load_tile ISA_NAME(load_tile)
void load_tile(const state_tile *tile, int count);

/* Writes the writable rows of the first `count` panels back. */
#define store_tile ISA_NAME(store_tile)
void store_tile(const state_tile *tile, int count);

#endif
