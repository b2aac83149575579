/* Which cells lie side by side where their indices do not show it: across a fold or a tile's edge, and in a mesh. */
#ifndef KAIROS_LINKS_H
#define KAIROS_LINKS_H

#include "grid/grid.h"

/* Links the cells at the folds and between the tiles of a curvilinear grid, whose tree is built. */
void link_seams(struct context *ctx, struct grid *grid);

/* Gives an unstructured grid its polygons: [count][corners] cells, with -1 for a corner that is absent. */
void link_polygons(struct context *ctx, struct grid *grid, const int32_t *polygons, int64_t count, int corners);

/* Finds the pairs whose first is `cell`. Returns how many there are. */
int64_t pairs_from(const struct pairs *pairs, int64_t cell, const struct pair **first);

#endif
