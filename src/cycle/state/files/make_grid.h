/* Gives variables their horizontal grids. */
#ifndef KAIROS_STATE_MAKE_GRID_H
#define KAIROS_STATE_MAKE_GRID_H

#include "state/files/inventory.h"

/* The variable's coordinates must have been found. Variables that lie at the same places share one grid. */
bool make_grid(struct context *ctx, struct ensemble *ensemble, struct variable *variable);

#endif
