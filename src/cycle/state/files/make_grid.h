#ifndef KAIROS_MAKE_GRID_H
#define KAIROS_MAKE_GRID_H

#include "state/files/ensemble.h"

/* Gives a variable whose coordinates are found its grid, which it shares with those that have the same. */
bool make_grid(struct context *ctx, struct ensemble *ensemble, struct variable *variable);

#endif
