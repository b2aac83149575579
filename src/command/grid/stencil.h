/* Where a position lies in a grid, and among levels. */
#ifndef KAIROS_COMMAND_STENCIL_H
#define KAIROS_COMMAND_STENCIL_H

#include "command/grid/grid.h"

/* Cells or levels, with their positive weights. It is empty for a position outside. */
struct stencil {
  int count;
  int64_t indices[4];
  double weights[4];
};

/* Bilinear on a regular or curvilinear grid; linear in the Delaunay triangle on an unstructured one. */
struct stencil horizontal_stencil(const struct grid *grid, const double position[2]);
struct stencil vertical_stencil(const double *levels, int64_t count, bool logarithmic, double level);

/* A cell at or next to the nearest, even for a position outside. */
int64_t nearby_cell(const struct grid *grid, const double position[2]);

#endif
