/* The positions of a grid's cells, and the cells that follow them. */
#include "grid/grid.h"

#include <math.h>
#include <string.h>

int64_t coordinate_count(const struct grid *grid, int axis) {
  return grid->kind == REGULAR ? grid->shape[grid->along[axis]] : grid->cells;
}

bool same_grid(const struct grid *a, const struct grid *b) {
  if (a->kind != b->kind || a->tile_rows != b->tile_rows || !a->dimensions[0] != !b->dimensions[0]) return false;
  for (int i = 0; i < 2; i++)
    if (a->shape[i] != b->shape[i] || a->along[i] != b->along[i]) return false;
  for (int axis = 0; axis < 2; axis++)
    if (memcmp(a->coordinates[axis], b->coordinates[axis], coordinate_count(a, axis) * sizeof(double)) != 0)
      return false;
  return true;
}

/* ---- Positions ---- */

void cell_position(const struct grid *grid, int64_t cell, double position[2]) {
  int64_t index[2] = {cell / grid->shape[1], cell % grid->shape[1]};
  for (int a = 0; a < 2; a++) position[a] = grid->coordinates[a][grid->kind == REGULAR ? index[grid->along[a]] : cell];
}

bool has_position(const struct grid *grid, int64_t cell) {
  return grid->kind == REGULAR || !isnan(grid->coordinates[0][cell] + grid->coordinates[1][cell]);
}

void embed(bool sphere, const double position[2], double at[3]) {
  double longitude = position[0] * RADIANS_PER_DEGREE;
  double latitude = position[1] * RADIANS_PER_DEGREE;
  at[0] = sphere ? cos(latitude) * cos(longitude) : position[0];
  at[1] = sphere ? cos(latitude) * sin(longitude) : position[1];
  at[2] = sphere ? sin(latitude) : 0;
}

void embed_cell(const struct grid *grid, int64_t cell, double at[3]) {
  double position[2];
  cell_position(grid, cell, position);
  embed(grid->sphere, position, at);
}

void position_of(bool sphere, const double at[3], double position[2]) {
  position[0] = sphere ? atan2(at[1], at[0]) / RADIANS_PER_DEGREE : at[0];
  position[1] = sphere ? atan2(at[2], hypot(at[0], at[1])) / RADIANS_PER_DEGREE : at[1];
}

void find_frame(bool sphere, const double position[2], double frame[2][3]) {
  embed(sphere, (double[2]){sphere ? position[0] + 90 : 1, 0}, frame[0]);
  embed(sphere, (double[2]){sphere ? position[0] : 0, sphere ? position[1] + 90 : 1}, frame[1]);
}

/* ---- Neighbours and owners ---- */

/* A region astride the seam, once sorted by longitude, has the rest of the world between two of its columns. */
static bool is_gap(const struct grid *grid, int dimension, int64_t index) {
  const double gap_steps = 4; /* No grid is stretched by so much from one step to the next. */
  if (grid->kind != REGULAR || !grid->sphere || grid->along[0] != dimension || !grid->ring[dimension]) return false;

  const double *x = grid->coordinates[0] + index;
  double before = index > 0 ? fabs(x[0] - x[-1]) : 0;
  double after = index + 2 < grid->shape[dimension] ? fabs(x[2] - x[1]) : 0;
  return before + after > 0 && fabs(x[1] - x[0]) > gap_steps * fmax(before, after);
}

int64_t next_index(const struct grid *grid, int dimension, int64_t index) {
  bool ends_tile = dimension == 0 && grid->tile_rows < grid->shape[0] && (index + 1) % grid->tile_rows == 0;
  if (ends_tile) return -1;
  if (index + 1 < grid->shape[dimension]) return is_gap(grid, dimension, index) ? -1 : index + 1;
  return grid->ring[dimension] ? (index + 1) % grid->ring[dimension] : -1;
}
