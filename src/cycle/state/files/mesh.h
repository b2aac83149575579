/* The polygons of an unstructured grid, from `Ensemble/Connectivity` or from UGRID's attributes. */
#ifndef KAIROS_STATE_MESH_H
#define KAIROS_STATE_MESH_H

#include "state/files/inventory.h"

/* Gives a grid its polygons, if there are any whose corners are its cells. */
bool connect_grid(struct context *ctx, struct ensemble *ensemble, const struct storage *storage, struct grid *grid);

/* Whether a variable has a value for each polygon. If so, the array of the polygons becomes both its coordinates. */
bool lies_on_polygons(struct context *ctx, struct ensemble *ensemble, struct storage *storage);
/* Whether that has been found. */
bool is_on_polygons(const struct storage *storage);

/* Gives such a variable's grid the polygons' centres, and the geometry of the grid of their `corners`. It fails if that
 * is NULL. */
bool place_on_polygons(struct context *ctx, const struct storage *storage, const struct grid *corners,
                       struct grid *grid);

#endif
