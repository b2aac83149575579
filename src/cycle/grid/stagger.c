#include "grid/stagger.h"

#include <math.h>

static int64_t length_of(const struct grid *grid, int dimension) {
  return dimension ? grid->shape[1] : grid->tile_rows;
}

/* A cell's tile, and its row and column in that. */
struct indices {
  int64_t tile, along[2];
};

static struct indices indices_of(const struct grid *grid, int64_t cell) {
  int64_t row = cell / grid->shape[1];
  return (struct indices){row / grid->tile_rows, {row % grid->tile_rows, cell % grid->shape[1]}};
}

static int64_t cell_at(const struct grid *grid, int64_t tile, int64_t row, int64_t column) {
  return (tile * grid->tile_rows + row) * grid->shape[1] + column;
}

/* Two indices along a dimension, and the second's share. */
struct blend {
  int64_t indices[2];
  double share;
};

/* For the place `halves`/2. Beyond the ends it wraps around a ring, or else extrapolates if that is allowed. */
static struct blend blend_at(const struct grid *grid, int dimension, int64_t halves, bool extrapolates) {
  int64_t length = length_of(grid, dimension), ring = grid->ring[dimension], low = (halves + 2) / 2 - 1;
  int64_t high = low + (halves & 1);
  if (ring)
    return (struct blend){{low < 0         ? low + ring
                           : low >= length ? low - ring
                                           : low,
                           high >= length ? high - ring : high},
                          0.5};
  if (low >= 0 && high < length) return (struct blend){{low, high}, 0.5};
  int64_t end = low < 0 ? 0 : length - 1, inner = low < 0 ? smaller(1, length - 1) : larger(0, length - 2);
  return (struct blend){{end, inner}, extrapolates ? -0.5 : 0};
}

static double corner_weight(const struct blend blends[2], int corner) {
  return (corner / 2 ? blends[0].share : 1 - blends[0].share) * (corner % 2 ? blends[1].share : 1 - blends[1].share);
}

static void place_axis_between(struct context *ctx, const struct grid *centers, struct grid *grid, int axis) {
  int d = grid->along[axis] = centers->along[axis];
  struct grid open = *centers;
  open.ring[d] = 0;
  grid->coordinates[axis] = allocate(ctx, grid->shape[d], sizeof(double));
  for (int64_t i = 0; i < grid->shape[d]; i++) {
    struct blend blend = blend_at(&open, d, 2 * i + centers->shape[d] - grid->shape[d], true);
    const double *values = centers->coordinates[axis];
    double value = (1 - blend.share) * values[blend.indices[0]] + blend.share * values[blend.indices[1]];
    grid->coordinates[axis][i] = grid->sphere && axis ? fmax(-90, fmin(90, value)) : value;
  }
}

void place_between(struct context *ctx, const struct grid *centers, struct grid *grid) {
  grid->kind = centers->kind;
  for (int axis = 0; axis < 2; axis++) {
    if (grid->kind == REGULAR)
      place_axis_between(ctx, centers, grid, axis);
    else
      grid->coordinates[axis] = allocate(ctx, grid->cells, sizeof(double));
  }
  for (int64_t cell = 0; cell < grid->cells && grid->kind != REGULAR; cell++) {
    struct indices own = indices_of(grid, cell);
    struct blend blends[2];
    for (int d = 0; d < 2; d++)
      blends[d] = blend_at(centers, d, 2 * own.along[d] + length_of(centers, d) - length_of(grid, d), true);
    double sum[3] = {0}, at[3], position[2];
    for (int corner = 0; corner < 4; corner++) {
      embed_cell(centers, cell_at(centers, own.tile, blends[0].indices[corner / 2], blends[1].indices[corner % 2]), at);
      for (int a = 0; a < 3; a++) sum[a] += corner_weight(blends, corner) * at[a];
    }
    position_of(grid->sphere, sum, position);
    for (int axis = 0; axis < 2; axis++) grid->coordinates[axis][cell] = position[axis];
  }
}

static bool are_staggered(const struct grid *a, const struct grid *b) {
  return a->kind != UNSTRUCTURED && b->kind != UNSTRUCTURED &&
         a->shape[0] / a->tile_rows == b->shape[0] / b->tile_rows &&
         larger(a->tile_rows, b->tile_rows) - smaller(a->tile_rows, b->tile_rows) <= 1 &&
         larger(a->shape[1], b->shape[1]) - smaller(a->shape[1], b->shape[1]) <= 1;
}

/* Where a cell of `to` lies along a dimension of `from`, in half steps from the same index. Grids of one length show it
 * by their positions, at a cell that is clear of the edges. False if it is more than a step away. */
static bool find_shift(const struct grid *from, const struct grid *to, int d, int64_t *shift) {
  struct indices own = indices_of(to, to->inner_cell);
  int64_t next[2] = {own.along[0] + !d, own.along[1] + d};
  double here[3], base[3], ahead[3], along = 0;
  *shift = length_of(from, d) - length_of(to, d);
  if (next[0] >= from->tile_rows || next[1] >= from->shape[1]) return true;
  embed_cell(to, to->inner_cell, here);
  embed_cell(from, cell_at(from, own.tile, own.along[0], own.along[1]), base);
  embed_cell(from, cell_at(from, own.tile, next[0], next[1]), ahead);
  for (int a = 0; a < 3; a++) along += (here[a] - base[a]) * (ahead[a] - base[a]);
  double halves = 2 * along / square_distance(base, ahead);
  if (!(fabs(halves) < 1.5)) return false;
  if (!*shift) *shift = llround(halves);
  return true;
}

struct stencil staggered_stencil(const struct grid *from, const struct grid *to, int64_t cell) {
  struct stencil stencil = {0};
  int64_t shifts[2];
  if (!are_staggered(from, to) || !find_shift(from, to, 0, &shifts[0]) || !find_shift(from, to, 1, &shifts[1])) {
    double position[2];
    if (!has_position(to, cell)) return stencil;
    cell_position(to, cell, position);
    stencil = horizontal_stencil(from, position, true);
    return stencil.count ? stencil : (struct stencil){1, {nearby_cell(from, position)}, {1}};
  }
  struct indices own = indices_of(to, cell);
  struct blend blends[2];
  for (int d = 0; d < 2; d++) blends[d] = blend_at(from, d, 2 * own.along[d] + shifts[d], false);
  for (int corner = 0; corner < 4; corner++)
    add_to_stencil(&stencil, cell_at(from, own.tile, blends[0].indices[corner / 2], blends[1].indices[corner % 2]),
                   corner_weight(blends, corner));
  return stencil;
}

/* The position `steps` cells on along a dimension, if the tile has it. */
static bool embed_beside(const struct grid *grid, struct indices own, int d, int64_t steps, double at[3]) {
  int64_t length = length_of(grid, d), *index = &own.along[d];
  *index += steps;
  *index += *index < 0 ? grid->ring[d] : *index >= length ? -grid->ring[d] : 0;
  if (*index < 0 || *index >= length) return false;
  embed_cell(grid, cell_at(grid, own.tile, own.along[0], own.along[1]), at);
  return !isnan(at[0] + at[1]);
}

/* By differences of the second order, which are one-sided at an edge. */
static void find_tangent(const struct grid *grid, int64_t cell, int d, double tangent[3]) {
  static const double rules[][5] = {
      {0, -1, 0, 1, 0}, {0, 0, -3, 4, -1}, {1, -4, 3, 0, 0}, {0, 0, -1, 1, 0}, {0, -1, 1, 0, 0}};
  for (int r = 0; r < LENGTH(rules); r++) {
    bool complete = true;
    double at[3];
    tangent[0] = tangent[1] = tangent[2] = 0;
    for (int s = 0; s < 5 && complete; s++)
      if (rules[r][s] != 0 && (complete = embed_beside(grid, indices_of(grid, cell), d, s - 2, at)))
        for (int a = 0; a < 3; a++) tangent[a] += rules[r][s] * at[a];
    if (complete) return;
  }
  tangent[0] = NAN;
}

void find_directions(const struct grid *grid, int64_t cell, double directions[2][2]) {
  double position[2], frame[2][3], tangent[3];
  cell_position(grid, cell, position);
  find_frame(grid->sphere, position, frame);
  for (int axis = 0; axis < 2; axis++) {
    double *direction = directions[axis];
    int d = axis ? 1 - grid->x_along : grid->x_along;
    direction[axis] = 1, direction[1 - axis] = 0;
    if (grid->kind == UNSTRUCTURED) continue;
    if (grid->kind == REGULAR) {
      int follows = grid->along[1] == d;
      const double *values = grid->coordinates[follows];
      direction[follows] = (values[grid->shape[d] - 1] < values[0]) == grid->backwards[axis] ? 1 : -1;
      direction[1 - follows] = 0;
      continue;
    }
    find_tangent(grid, cell, d, tangent);
    for (int part = 0; part < 2; part++) direction[part] = dot(tangent, frame[part]);
    double length = hypot(direction[0], direction[1]) * (grid->backwards[axis] ? -1 : 1);
    for (int part = 0; part < 2; part++) direction[part] /= length;
  }
}
