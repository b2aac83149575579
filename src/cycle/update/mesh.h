/* The mesh for `Distance: Mesh`: each wet point is joined to the wet ones beside it, within its layer. */
#ifndef KAIROS_UPDATE_MESH_H
#define KAIROS_UPDATE_MESH_H

#include "forecast/forecast.h"

/* As kairos_set_mesh takes it, for the points of all of a rank's pieces. */
struct mesh {
  int64_t *offsets, *neighbors;
  int32_t *layers;
};

/* Collective. */
struct mesh make_mesh(struct context *ctx, const struct description *description, const struct forecast *forecast);

#endif
