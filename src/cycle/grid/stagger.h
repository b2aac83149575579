/* Grids that lie half a cell beside one another, and the directions of a grid's axes. */
#ifndef KAIROS_STAGGER_H
#define KAIROS_STAGGER_H

#include "grid/stencil.h"

/* Gives a grid the positions between those of `centers`, along each dimension in which it has one cell fewer; and
 * around them, where it has one more. Its shape is set, and it is yet to be completed. */
void place_between(struct context *ctx, const struct grid *centers, struct grid *grid);

/* The cells of `from` whose average stands for its value at a cell of `to`. They are in the same tile, and at an edge
 * the outermost. */
struct stencil staggered_stencil(const struct grid *from, const struct grid *to, int64_t cell);

/* The eastward and northward parts of a unit step along the grid's x, and of one along its y. */
void find_directions(const struct grid *grid, int64_t cell, double directions[2][2]);

#endif
