/* Measures distances on a grid, and the sizes of the grid and its cells. */
#include "grid/measures.h"

#include <math.h>
#include <stdlib.h>

#include "support/random.h"

enum {
  MEASURED_CELLS = 1001, /* whose median size stands for the grid's */
  BOX_CELLS = 100003     /* that outline the grid; a prime, so that they do not all lie in one column */
};

double distance_on(const struct grid *grid, const double a[3], const double b[3]) {
  if (grid->sphere) return 2 * EARTH_RADIUS_KM * asin(fmin(1, sqrt(square_distance(a, b)) / 2));
  double square = 0;
  for (int axis = 0; axis < 2; axis++) {
    double step = grid->periods[axis] > 0 ? remainder(a[axis] - b[axis], grid->periods[axis]) : a[axis] - b[axis];
    square += step * step;
  }
  return sqrt(square);
}

double extent_of(const struct grid *grid) {
  double low[3] = {INFINITY, INFINITY, INFINITY};
  double high[3] = {-INFINITY, -INFINITY, -INFINITY};
  int64_t count = smaller(grid->cells, BOX_CELLS);
  for (int64_t i = 0; i < count; i++) {
    int64_t cell = i * grid->cells / count;
    if (!has_position(grid, cell)) continue;
    double at[3];
    embed_cell(grid, cell, at);
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = fmin(low[axis], at[axis]);
      high[axis] = fmax(high[axis], at[axis]);
    }
  }
  return low[0] > high[0] ? 0 : sqrt(square_distance(low, high)) * (grid->sphere ? EARTH_RADIUS_KM : 1);
}

/* The distance to the farthest of the cells next to this one. */
static double size_of_cell(const struct grid *grid, int64_t cell) {
  enum { MOST_AROUND = 5 }; /* a cell, and two neighbours along each axis */
  struct neighbor around[MOST_AROUND];
  double at[3];
  embed_cell(grid, cell, at);
  int count = 0;
  if (grid->kind == UNSTRUCTURED) {
    count = find_nearest(&grid->tree, at, 2 * grid->axes + 1, around);
  } else {
    int64_t columns = grid->shape[1];
    if (columns > 1) around[count++].index = (int32_t)(cell % columns ? cell - 1 : cell + 1);
    if (grid->shape[0] > 1) around[count++].index = (int32_t)(cell >= columns ? cell - columns : cell + columns);
  }

  double size = 0;
  for (int n = 0; n < count; n++) {
    if (!has_position(grid, around[n].index)) continue;
    double there[3];
    embed_cell(grid, around[n].index, there);
    size = fmax(size, distance_on(grid, at, there));
  }
  return size;
}

static int compare_sizes(const void *first, const void *second) {
  double a = *(const double *)first;
  double b = *(const double *)second;
  return (a > b) - (a < b);
}

double typical_cell_size(const struct grid *grid) {
  double sizes[MEASURED_CELLS];
  int64_t count = 0;
  for (int i = 0; i < MEASURED_CELLS; i++) {
    int64_t cell = (int64_t)(scramble(i) % (uint64_t)grid->cells);
    double size = has_position(grid, cell) ? size_of_cell(grid, cell) : 0;
    if (size > 0) sizes[count++] = size;
  }
  qsort(sizes, count, sizeof *sizes, compare_sizes);
  return count ? sizes[(count - 1) / 2] : 0;
}
