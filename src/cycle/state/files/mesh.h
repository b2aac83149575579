/* The polygons of an unstructured grid, from `Ensemble/Connectivity` or UGRID's attributes. */
#ifndef KAIROS_MESH_H
#define KAIROS_MESH_H

#include "state/files/ensemble.h"

/* Gives a grid its polygons, if there are any whose corners are its cells. */
bool connect_grid(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                  struct grid *grid);

/* Whether a variable has a value for each polygon. If so, the array of the polygons stands for its coordinates. */
bool lies_on_polygons(struct context *ctx, const struct ensemble *ensemble, struct storage *storage);
bool is_on_polygons(const struct storage *storage);
/* Gives such a variable's grid the polygons' centres, and all else that the grid of their corners has. */
bool place_on_polygons(struct context *ctx, const struct storage *storage, const struct grid *corners,
                       struct grid *grid);

#endif
