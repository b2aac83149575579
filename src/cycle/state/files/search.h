/* Searches the files for a variable's coordinates, where the settings do not name them. */
#ifndef KAIROS_STATE_SEARCH_H
#define KAIROS_STATE_SEARCH_H

#include "state/files/conventions.h"

/* Leaves `found` without an array if no coordinate of this meaning fits the variable. Fails if several do. */
bool search_coordinate(struct context *ctx, struct ensemble *ensemble, const struct storage *storage,
                       enum meaning meaning, struct companion *found);

/* A model may give its axes nominal longitudes and latitudes, and keep the true ones in a grid file. If it has, this
 * makes those the storage's coordinates. */
void prefer_grid_file(struct context *ctx, struct ensemble *ensemble, struct storage *storage);

#endif
