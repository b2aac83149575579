/* Makes a grid ready for searches, once its shape and its coordinates are filled in. */
#ifndef KAIROS_COMPLETION_H
#define KAIROS_COMPLETION_H

#include "grid/grid.h"

/* Makes a grid in rotated coordinates one in true ones, which is yet to be completed. `pole` holds the longitude and
 * the latitude of its north pole, and the rotated longitude of the true one. */
void unrotate_grid(struct context *ctx, struct grid *grid, const double pole[3]);

/* Checks the coordinates, and finds the seams. Where 2-D coordinates are those of a regular grid, it becomes one. */
bool complete_grid(struct context *ctx, struct grid *grid);

#endif
