/* Lengths on a grid, in the units of a cutoff: km on the sphere, and otherwise those of the coordinates. */
#ifndef KAIROS_MEASURES_H
#define KAIROS_MEASURES_H

#include "grid/grid.h"

/* Weights on a lattice cost less than weights at every point once its spacing exceeds so many cells. */
#define LEAST_USEFUL_SPACING 1.3

/* Between two embedded positions: along a great circle, or across any periodic edge. */
double distance_on(const struct grid *grid, const double a[3], const double b[3]);

/* The diagonal of the box around the grid. */
double extent_of(const struct grid *grid);

/* The median distance from a cell to its farthest neighbour; 0 if no two cells lie apart. */
double typical_cell_size(const struct grid *grid);

#endif
