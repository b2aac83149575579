#include "grid/grid.h"

#include <math.h>
#include <string.h>

#include "grid/levels.h"
#include "grid/links.h"

void cell_position(const struct grid *grid, int64_t cell, double position[2]) {
  int64_t index[2] = {cell / grid->shape[1], cell % grid->shape[1]};
  for (int a = 0; a < 2; a++) position[a] = grid->coordinates[a][grid->kind == REGULAR ? index[grid->along[a]] : cell];
}

void embed(bool sphere, const double position[2], double at[3]) {
  double longitude = position[0] * RADIANS_PER_DEGREE, latitude = position[1] * RADIANS_PER_DEGREE;
  at[0] = sphere ? cos(latitude) * cos(longitude) : position[0];
  at[1] = sphere ? cos(latitude) * sin(longitude) : position[1];
  at[2] = sphere ? sin(latitude) : 0;
}

void embed_cell(const struct grid *grid, int64_t cell, double at[3]) {
  double position[2];
  cell_position(grid, cell, position);
  embed(grid->sphere, position, at);
}

bool has_position(const struct grid *grid, int64_t cell) {
  return grid->kind == REGULAR || !isnan(grid->coordinates[0][cell] + grid->coordinates[1][cell]);
}

void position_of(bool sphere, const double at[3], double position[2]) {
  position[0] = sphere ? atan2(at[1], at[0]) / RADIANS_PER_DEGREE : at[0];
  position[1] = sphere ? atan2(at[2], hypot(at[0], at[1])) / RADIANS_PER_DEGREE : at[1];
}

void find_frame(bool sphere, const double position[2], double frame[2][3]) {
  embed(sphere, (double[2]){sphere ? position[0] + 90 : 1, 0}, frame[0]);
  embed(sphere, (double[2]){sphere ? position[0] : 0, sphere ? position[1] + 90 : 1}, frame[1]);
}

void unrotate_grid(struct context *ctx, struct grid *grid, const double pole[3]) {
  double *true_ones[2] = {allocate(ctx, grid->cells, sizeof(double)), allocate(ctx, grid->cells, sizeof(double))};
  double up[3], frame[2][3], position[2], at[3], turned[3];
  embed(true, pole, up);
  find_frame(true, pole, frame);
  for (int64_t cell = 0; cell < grid->cells; cell++) {
    cell_position(grid, cell, position);
    position[0] -= pole[2];
    embed(true, position, at);
    for (int a = 0; a < 3; a++) turned[a] = at[0] * frame[1][a] - at[1] * frame[0][a] + at[2] * up[a];
    position_of(true, turned, position);
    for (int axis = 0; axis < 2; axis++) true_ones[axis][cell] = position[axis];
  }
  for (int axis = 0; axis < 2; axis++) {
    release(grid->coordinates[axis]);
    grid->coordinates[axis] = true_ones[axis];
    grid->units[axis] = axis ? "degrees_north" : "degrees_east";
    grid->along[axis] = 0;
  }
  if (grid->kind == REGULAR) grid->kind = CURVILINEAR;
}

int64_t coordinate_count(const struct grid *grid, int axis) {
  return grid->kind == REGULAR ? grid->shape[grid->along[axis]] : grid->cells;
}

static bool check_values(struct context *ctx, struct grid *grid, int axis) {
  double *values = grid->coordinates[axis];
  for (int64_t i = 0; i < coordinate_count(grid, axis); i++) {
    if (isnan(values[i]) && grid->kind != REGULAR) continue;
    if (!isfinite(values[i]))
      return fail(ctx, "coordinate %s is missing at index %lld", grid->names[axis], (long long)i);
    if (!grid->sphere || axis == 0) continue;
    if (fabs(values[i]) > 90.0001)
      return fail(ctx, "latitude %s is %g at index %lld, beyond the pole", grid->names[axis], values[i], (long long)i);
    values[i] = fmax(-90, fmin(90, values[i])); /* radians in single precision overshoot it */
  }
  return true;
}

static bool varies_only_along(const struct grid *grid, int axis, int dimension) {
  const double *values = grid->coordinates[axis];
  for (int64_t cell = 0; cell < grid->cells; cell++) {
    int64_t column = cell % grid->shape[1];
    if (values[cell] != values[dimension ? column : cell - column]) return false;
  }
  return true;
}

static void recognize_regular(struct context *ctx, struct grid *grid) {
  for (int x_along = 0; x_along < 2 && grid->kind == CURVILINEAR && grid->tile_rows == grid->shape[0]; x_along++) {
    if (!varies_only_along(grid, 0, x_along) || !varies_only_along(grid, 1, 1 - x_along)) continue;
    grid->kind = REGULAR;
    for (int axis = 0; axis < 2; axis++) {
      int along = grid->along[axis] = axis ? 1 - x_along : x_along;
      double *values = allocate(ctx, grid->shape[along], sizeof *values);
      for (int64_t i = 0; i < grid->shape[along]; i++)
        values[i] = grid->coordinates[axis][along ? i : i * grid->shape[1]];
      release(grid->coordinates[axis]);
      grid->coordinates[axis] = values;
    }
  }
}

/* Makes an axis such as 170, 180, −170 monotonic, and sees whether it closes. */
static bool complete_axis(struct context *ctx, struct grid *grid, int axis) {
  double *values = grid->coordinates[axis], period = grid->periods[axis];
  int64_t count = coordinate_count(grid, axis);
  if (period > 0 && !is_monotonic(values, count))
    for (int64_t i = 1; i < count; i++) values[i] -= period * round((values[i] - values[i - 1]) / period);
  if (!is_monotonic(values, count)) return fail(ctx, "coordinate %s neither ascends nor descends", grid->names[axis]);
  if (period == 0 || count < 2) return true;
  double step = fmax(fabs(values[1] - values[0]), fabs(values[count - 1] - values[count - 2]));
  int64_t distinct = count;
  while (distinct > 1 && fabs(values[distinct - 1] - values[0]) > period - 0.01 * step) distinct--;
  if (period - fabs(values[distinct - 1] - values[0]) < 1.5 * step) grid->ring[grid->along[axis]] = distinct;
  return true;
}

/* The mean distance between two rows, or two columns. */
static double separation(const struct grid *grid, int dimension, int64_t first, int64_t second) {
  int64_t count = grid->shape[1 - dimension], columns = grid->shape[1];
  double sum = 0, placed = 0, a[3], b[3];
  for (int64_t i = 0; i < count; i++) {
    embed_cell(grid, dimension ? i * columns + first : first * columns + i, a);
    embed_cell(grid, dimension ? i * columns + second : second * columns + i, b);
    double distance = sqrt(square_distance(a, b));
    if (!isnan(distance)) sum += distance, placed++;
  }
  return sum / placed;
}

/* Ocean models repeat up to two columns at the seam. */
static int64_t curvilinear_ring(const struct grid *grid, int dimension) {
  int64_t count = grid->shape[dimension];
  if (count < 5 || grid->tile_rows < grid->shape[0]) return 0;
  double step = separation(grid, dimension, 0, 1);
  for (int64_t distinct = count - 2; distinct < count; distinct++)
    if (separation(grid, dimension, 0, distinct) < 0.01 * step) return distinct;
  return separation(grid, dimension, 0, count - 1) < 1.5 * step ? count : 0;
}

static int64_t find_inner_cell(const struct grid *grid) {
  int64_t columns = grid->shape[1], middle = (grid->tile_rows - 1) / 2 * columns + (columns - 1) / 2;
  for (int64_t i = 0; i < grid->cells; i++) {
    int64_t cell = (middle + i) % grid->cells, below = smaller(cell + columns, grid->cells - 1);
    if (has_position(grid, cell) && has_position(grid, smaller(cell + 1, below)) && has_position(grid, below))
      return cell;
  }
  return grid->tree.nodes[0].index;
}

bool complete_grid(struct context *ctx, struct grid *grid) {
  if (!check_values(ctx, grid, 0) || !check_values(ctx, grid, 1)) return false;
  recognize_regular(ctx, grid);
  if (grid->kind == REGULAR) {
    grid->inner_cell = find_inner_cell(grid);
    return complete_axis(ctx, grid, 0) && complete_axis(ctx, grid, 1);
  }
  for (int d = 0; d < 2 && grid->kind == CURVILINEAR; d++) grid->ring[d] = curvilinear_ring(grid, d);
  grid->tree = (struct kdtree){0, allocate(ctx, grid->cells, sizeof(struct kdnode))};
  for (int64_t cell = 0; cell < grid->cells; cell++) {
    if (!has_position(grid, cell)) continue;
    embed_cell(grid, cell, grid->tree.nodes[grid->tree.count].at);
    grid->tree.nodes[grid->tree.count++].index = (int32_t)cell;
  }
  if (!grid->tree.count)
    return fail(ctx, "coordinate %s or %s is missing in every cell", grid->names[0], grid->names[1]);
  build_kdtree(&grid->tree);
  grid->inner_cell = find_inner_cell(grid);
  if (grid->kind == CURVILINEAR) link_seams(ctx, grid);
  return true;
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

/* A region astride the seam, once sorted by longitude, has the rest of the world between two of its columns. */
static bool is_gap(const struct grid *grid, int dimension, int64_t index) {
  if (grid->kind != REGULAR || !grid->sphere || grid->along[0] != dimension) return false;
  const double *x = grid->coordinates[0] + index;
  double before = index > 0 ? fabs(x[0] - x[-1]) : 0,
         after = index + 2 < grid->shape[dimension] ? fabs(x[2] - x[1]) : 0;
  return grid->ring[dimension] && fabs(x[1] - x[0]) > 4 * fmax(before, after) && before + after > 0;
}

int64_t next_index(const struct grid *grid, int dimension, int64_t index) {
  if (dimension == 0 && grid->tile_rows < grid->shape[0] && (index + 1) % grid->tile_rows == 0) return -1;
  if (index + 1 < grid->shape[dimension]) return is_gap(grid, dimension, index) ? -1 : index + 1;
  return grid->ring[dimension] ? (index + 1) % grid->ring[dimension] : -1;
}

int owner_of(struct context *ctx, const struct grid *grid, int64_t cell) {
  int low = 0, high = ctx->ranks;
  while (high - low > 1) {
    int middle = (low + high) / 2;
    *(cell < grid->starts[middle] ? &high : &low) = middle;
  }
  return low;
}
