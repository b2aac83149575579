/* Reads the positions of a grid's cells from a variable's horizontal coordinates. */
#ifndef KAIROS_STATE_POSITIONS_H
#define KAIROS_STATE_POSITIONS_H

#include "state/files/inventory.h"

/* Gives a grid whose kind and shape are set its geometry and its coordinates. On a sphere they become true longitudes
 * and latitudes in degrees. */
bool read_positions(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                    struct grid *grid);

#endif
