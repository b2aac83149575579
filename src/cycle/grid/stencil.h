/* Where a position lies in a grid. */
#ifndef KAIROS_STENCIL_H
#define KAIROS_STENCIL_H

#include <float.h>
#include <math.h>

#include "grid/grid.h"

/* A position on a cell's side must not draw on the cell beyond, which may be land, through rounding. */
#define NEGLIGIBLE 1e-9
/* How far a cell or a level reaches beyond an edge. A position on that limit must not be lost through rounding. */
#define HALF_A_STEP (0.5 + 1e-6)

/* Cells or levels, with their positive weights. It is empty for a position outside. */
struct stencil {
  int count;
  int64_t indices[4];
  double weights[4];
};

/* Bilinear on a regular or curvilinear grid. Linear in a triangle on an unstructured one, and in the gaps at folds and
 * between tiles. With `reach`, a position in the outer half of a cell at an edge is moved onto the edge. */
struct stencil horizontal_stencil(const struct grid *grid, const double position[2], bool reach);

/* A cell at or next to the nearest, even for a position outside. */
int64_t nearby_cell(const struct grid *grid, const double position[2]);
/* The nearest cell, or for a position outside a regular grid a nearby one. */
int64_t nearest_cell(const struct grid *grid, const double position[2]);

/* Leaves out a negligible weight, and adds to that of an index which is there. */
void add_to_stencil(struct stencil *stencil, int64_t index, double weight);

/* `share` is the weight of the second index. */
static inline struct stencil stencil_between(int64_t first, int64_t second, double share) {
  if (share <= NEGLIGIBLE || share >= 1 - NEGLIGIBLE) return (struct stencil){1, {share < 0.5 ? first : second}, {1}};
  return (struct stencil){2, {first, second}, {1 - share, share}};
}

/* Whether a coordinate that was stored in single precision may stand for this number. */
static inline bool nearly_equal(double stored, double value) {
  return fabs(stored - value) <= FLT_EPSILON * fabs(stored);
}

/* Among monotonic values, the last index whose value is not past `value`, or 0. */
int64_t bracket(const double *values, int64_t count, int64_t stride, double value);

#endif
