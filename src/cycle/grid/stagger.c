/* Places and interpolates between staggered grids by their indices, and finds the directions of a grid's axes. */
#include "grid/stagger.h"

#include <math.h>
#include <stdlib.h>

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

/* ---- Between indices ---- */

/* Two indices along a dimension, and the second's share. */
struct blend {
  int64_t indices[2];
  double share;
};

/* Brings an index that is beyond either end of a ring back onto it. */
static int64_t wrapped(const struct grid *grid, int dimension, int64_t index) {
  if (index < 0) return index + grid->ring[dimension];
  return index < length_of(grid, dimension) ? index : index - grid->ring[dimension];
}

/* For the place `halves`/2. Beyond the ends it wraps around a ring, or else extrapolates if that is allowed. */
static struct blend blend_at(const struct grid *grid, int dimension, int64_t halves, bool extrapolates) {
  const int64_t length = length_of(grid, dimension);
  const int64_t low = (halves + 2) / 2 - 1; /* This rounds −1 down. */
  const int64_t high = low + (halves & 1);
  if (grid->ring[dimension])
    return (struct blend){{wrapped(grid, dimension, low), wrapped(grid, dimension, high)}, 0.5};
  if (low >= 0 && high < length) return (struct blend){{low, high}, 0.5};

  int64_t end = low < 0 ? 0 : length - 1;
  int64_t inner = low < 0 ? smaller(1, length - 1) : larger(0, length - 2);
  return (struct blend){{end, inner}, extrapolates ? -0.5 : 0};
}

enum { CORNERS = 4 };

static int64_t corner_cell(const struct grid *grid, int64_t tile, const struct blend blends[2], int corner) {
  return cell_at(grid, tile, blends[0].indices[corner / 2], blends[1].indices[corner % 2]);
}

static double corner_weight(const struct blend blends[2], int corner) {
  return (corner / 2 ? blends[0].share : 1 - blends[0].share) * (corner % 2 ? blends[1].share : 1 - blends[1].share);
}

/* ---- Placing a staggered grid ---- */

static void place_axis_between(struct context *ctx, const struct grid *centers, struct grid *grid, int axis) {
  const int d = centers->along[axis];
  grid->along[axis] = d;
  grid->coordinates[axis] = allocate(ctx, grid->shape[d], sizeof(double));

  struct grid open = *centers; /* Longitudes cannot be averaged across the seam. */
  open.ring[d] = 0;
  const double *values = centers->coordinates[axis];
  for (int64_t i = 0; i < grid->shape[d]; i++) {
    struct blend blend = blend_at(&open, d, 2 * i + centers->shape[d] - grid->shape[d], true);
    double value = (1 - blend.share) * values[blend.indices[0]] + blend.share * values[blend.indices[1]];
    grid->coordinates[axis][i] = grid->sphere && axis ? fmax(-90, fmin(90, value)) : value;
  }
}

static void place_cell_between(const struct grid *centers, struct grid *grid, int64_t cell) {
  struct indices own = indices_of(grid, cell);
  struct blend blends[2];
  for (int d = 0; d < 2; d++)
    blends[d] = blend_at(centers, d, 2 * own.along[d] + length_of(centers, d) - length_of(grid, d), true);

  double sum[3] = {0};
  for (int corner = 0; corner < CORNERS; corner++) {
    double at[3];
    embed_cell(centers, corner_cell(centers, own.tile, blends, corner), at);
    for (int a = 0; a < 3; a++) sum[a] += corner_weight(blends, corner) * at[a];
  }

  double position[2];
  position_of(grid->sphere, sum, position);
  for (int axis = 0; axis < 2; axis++) grid->coordinates[axis][cell] = position[axis];
}

void place_between(struct context *ctx, const struct grid *centers, struct grid *grid) {
  grid->kind = centers->kind;
  if (grid->kind == REGULAR) {
    for (int axis = 0; axis < 2; axis++) place_axis_between(ctx, centers, grid, axis);
    return;
  }
  for (int axis = 0; axis < 2; axis++) grid->coordinates[axis] = allocate(ctx, grid->cells, sizeof(double));
  for (int64_t cell = 0; cell < grid->cells; cell++) place_cell_between(centers, grid, cell);
}

/* ---- From one grid to another ---- */

static bool are_staggered(const struct grid *a, const struct grid *b) {
  return a->kind != UNSTRUCTURED && b->kind != UNSTRUCTURED &&
         a->shape[0] / a->tile_rows == b->shape[0] / b->tile_rows && llabs(a->tile_rows - b->tile_rows) <= 1 &&
         llabs(a->shape[1] - b->shape[1]) <= 1;
}

/* Where a cell of `to` lies along a dimension of `from`, in half steps from the same index. Grids of one length show it
 * by their positions, at a cell that is clear of the edges. Returns false if it rounds to more than one half step. */
static bool find_shift(const struct grid *from, const struct grid *to, int d, int64_t *shift) {
  struct indices own = indices_of(to, to->inner_cell);
  int64_t next[2] = {own.along[0] + !d, own.along[1] + d};
  *shift = length_of(from, d) - length_of(to, d);
  if (next[0] >= from->tile_rows || next[1] >= from->shape[1]) return true;

  double here[3];
  double base[3];
  double ahead[3];
  embed_cell(to, to->inner_cell, here);
  embed_cell(from, cell_at(from, own.tile, own.along[0], own.along[1]), base);
  embed_cell(from, cell_at(from, own.tile, next[0], next[1]), ahead);

  double along = 0;
  for (int a = 0; a < 3; a++) along += (here[a] - base[a]) * (ahead[a] - base[a]);
  double halves = 2 * along / square_distance(base, ahead);
  if (!(fabs(halves) < 1.5)) return false;
  if (!*shift) *shift = llround(halves);
  return true;
}

/* For grids whose indices have nothing to do with each other. */
static struct stencil stencil_by_position(const struct grid *from, const struct grid *to, int64_t cell) {
  if (!has_position(to, cell)) return (struct stencil){0};
  double position[2];
  cell_position(to, cell, position);
  struct stencil stencil = horizontal_stencil(from, position, true);
  return stencil.count ? stencil : (struct stencil){1, {nearby_cell(from, position)}, {1}};
}

struct stencil staggered_stencil(const struct grid *from, const struct grid *to, int64_t cell) {
  int64_t shifts[2];
  if (!are_staggered(from, to) || !find_shift(from, to, 0, &shifts[0]) || !find_shift(from, to, 1, &shifts[1]))
    return stencil_by_position(from, to, cell);

  struct indices own = indices_of(to, cell);
  struct blend blends[2];
  for (int d = 0; d < 2; d++) blends[d] = blend_at(from, d, 2 * own.along[d] + shifts[d], false);

  struct stencil stencil = {0};
  for (int corner = 0; corner < CORNERS; corner++)
    add_to_stencil(&stencil, corner_cell(from, own.tile, blends, corner), corner_weight(blends, corner));
  return stencil;
}

/* ---- Directions ---- */

/* The position `steps` cells on along a dimension, if the tile has it. */
static bool embed_beside(const struct grid *grid, struct indices own, int d, int64_t steps, double at[3]) {
  own.along[d] = wrapped(grid, d, own.along[d] + steps);
  if (own.along[d] < 0 || own.along[d] >= length_of(grid, d)) return false;
  embed_cell(grid, cell_at(grid, own.tile, own.along[0], own.along[1]), at);
  return !isnan(at[0] + at[1]);
}

enum { RULE_CELLS = 5 }; /* A rule weighs a cell and two on either side of it. */

/* Returns false if a cell that the rule needs is not there. */
static bool apply_rule(const struct grid *grid, int64_t cell, int d, const double rule[RULE_CELLS], double tangent[3]) {
  for (int a = 0; a < 3; a++) tangent[a] = 0;
  for (int s = 0; s < RULE_CELLS; s++) {
    if (rule[s] == 0) continue;
    double at[3];
    if (!embed_beside(grid, indices_of(grid, cell), d, s - RULE_CELLS / 2, at)) return false;
    for (int a = 0; a < 3; a++) tangent[a] += rule[s] * at[a];
  }
  return true;
}

/* Takes the best finite difference that there are cells for: centred, one-sided of the second order, or of the first.
 */
static void find_tangent(const struct grid *grid, int64_t cell, int d, double tangent[3]) {
  static const double rules[][RULE_CELLS] = {
      {0, -1, 0, 1, 0}, {0, 0, -3, 4, -1}, {1, -4, 3, 0, 0}, {0, 0, -1, 1, 0}, {0, -1, 1, 0, 0}};
  for (int r = 0; r < LENGTH(rules); r++)
    if (apply_rule(grid, cell, d, rules[r], tangent)) return;
  tangent[0] = NAN;
}

static void find_regular_direction(const struct grid *grid, int axis, int d, double direction[2]) {
  int follows = grid->along[1] == d; /* This is the coordinate that varies along the dimension. */
  const double *values = grid->coordinates[follows];
  bool descends = values[grid->shape[d] - 1] < values[0];
  direction[follows] = descends == grid->backwards[axis] ? 1 : -1;
  direction[1 - follows] = 0;
}

static void find_curvilinear_direction(const struct grid *grid, int64_t cell, int axis, int d, double frame[2][3],
                                       double direction[2]) {
  double tangent[3];
  find_tangent(grid, cell, d, tangent);
  for (int part = 0; part < 2; part++) direction[part] = dot(tangent, frame[part]);

  double length = hypot(direction[0], direction[1]) * (grid->backwards[axis] ? -1 : 1);
  for (int part = 0; part < 2; part++) direction[part] /= length;
}

void find_directions(const struct grid *grid, int64_t cell, double directions[2][2]) {
  double position[2];
  double frame[2][3];
  cell_position(grid, cell, position);
  find_frame(grid->sphere, position, frame);

  for (int axis = 0; axis < 2; axis++) {
    int d = axis ? 1 - grid->x_along : grid->x_along;
    if (grid->kind == REGULAR) {
      find_regular_direction(grid, axis, d, directions[axis]);
    } else if (grid->kind == CURVILINEAR) {
      find_curvilinear_direction(grid, cell, axis, d, frame, directions[axis]);
    } else {
      directions[axis][axis] = 1;
      directions[axis][1 - axis] = 0;
    }
  }
}
