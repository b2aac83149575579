#include "command/grid/stencil.h"

#include <float.h>
#include <math.h>

#include "command/support/memory.h"

enum { NEIGHBORS = 16 }; /* the cells among which the corners of a quadrilateral or a triangle are sought */

/* A position on a cell's side must not draw on the cell beyond, which may be land, through rounding. */
static const double NEGLIGIBLE = 1e-9;

static void add_entry(struct stencil *stencil, int64_t index, double weight) {
  if (weight <= NEGLIGIBLE) return;
  stencil->indices[stencil->count] = index;
  stencil->weights[stencil->count++] = weight;
}

static struct stencil normalized(struct stencil stencil) {
  double sum = 0;
  for (int i = 0; i < stencil.count; i++) sum += stencil.weights[i];
  for (int i = 0; i < stencil.count; i++) stencil.weights[i] /= sum;
  return stencil;
}

static struct stencil between(int64_t first, int64_t second, double fraction) {
  struct stencil stencil = {0};
  add_entry(&stencil, first, 1 - fraction);
  add_entry(&stencil, second, fraction);
  return stencil;
}

/* ---- Along one axis ---- */

/* As a coordinate stored in single precision is to the decimal number that it stands for. */
static bool nearly_equal(double stored, double value) { return fabs(stored - value) <= FLT_EPSILON * fabs(stored); }

/* The last index whose value is not past `value`, or 0. */
static int64_t bracket(const double *values, int64_t count, double value) {
  double direction = values[count - 1] < values[0] ? -1 : 1;
  int64_t low = 0, high = count;
  while (high - low > 1) {
    int64_t middle = (low + high) / 2;
    *(direction * (value - values[middle]) < 0 ? &high : &low) = middle;
  }
  return low;
}

struct stencil vertical_stencil(const double *levels, int64_t count, bool logarithmic, double level) {
  int64_t i = bracket(levels, count, level), next = smaller(i + 1, count - 1);
  if (nearly_equal(levels[i], level)) return between(i, next, 0);
  if (nearly_equal(levels[next], level)) return between(i, next, 1);
  if (!((level - levels[i]) * (levels[next] - level) > 0)) return (struct stencil){0};
  if (logarithmic && levels[i] > 0 && levels[next] > 0)
    return normalized(between(i, next, log(level / levels[i]) / log(levels[next] / levels[i])));
  return normalized(between(i, next, (level - levels[i]) / (levels[next] - levels[i])));
}

/* The image of a periodic coordinate that is nearest to the middle of the axis. */
static double nearest_image(const struct grid *grid, int axis, double value) {
  const double *values = grid->coordinates[axis];
  double period = grid->periods[axis], middle = (values[0] + values[grid->shape[grid->along[axis]] - 1]) / 2;
  return period > 0 ? value - period * round((value - middle) / period) : value;
}

static struct stencil axis_stencil(const struct grid *grid, int axis, double value) {
  int dimension = grid->along[axis];
  const double *values = grid->coordinates[axis];
  int64_t last = grid->shape[dimension] - 1;
  value = nearest_image(grid, axis, value);
  if (last > 0 && (value - values[0]) * (values[last] - value) >= 0) {
    int64_t i = smaller(bracket(values, last + 1, value), last - 1);
    struct stencil stencil = between(i, i + 1, (value - values[i]) / (values[i + 1] - values[i]));
    return stencil.count == 1 || next_index(grid, dimension, i) >= 0 ? stencil : (struct stencil){0};
  }
  if (nearly_equal(values[0], value)) return between(0, last, 0);
  if (nearly_equal(values[last], value)) return between(0, last, 1);
  if (!grid->ring[dimension]) return (struct stencil){0};
  double turn = copysign(grid->periods[axis], values[last] - values[0]);
  if ((value - values[0]) * turn < 0) value += turn;
  return between(last, 0, (value - values[last]) / (values[0] + turn - values[last]));
}

static int64_t regular_cell(const struct grid *grid, int64_t x, int64_t y) {
  return grid->along[0] ? y * grid->shape[1] + x : x * grid->shape[1] + y;
}

static struct stencil regular_stencil(const struct grid *grid, const double position[2]) {
  struct stencil x = axis_stencil(grid, 0, position[0]), y = axis_stencil(grid, 1, position[1]), stencil = {0};
  for (int j = 0; j < y.count; j++)
    for (int i = 0; i < x.count; i++)
      add_entry(&stencil, regular_cell(grid, x.indices[i], y.indices[j]), x.weights[i] * y.weights[j]);
  return stencil;
}

/* ---- In a plane whose origin is the position. On the sphere it is the gnomonic one, where great circles are straight,
 * so that neighbouring polygons meet exactly, at the poles too. ---- */

struct plane {
  const struct grid *grid;
  double origin[3], east[3], north[3];
};

struct vertex {
  double x, y;
};

static struct plane plane_at(const struct grid *grid, const double position[2]) {
  struct plane plane = {.grid = grid};
  embed(grid->sphere, position, plane.origin);
  embed(true, (double[2]){position[0] + 90, 0}, plane.east);
  embed(true, (double[2]){position[0], position[1] + 90}, plane.north);
  return plane;
}

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
static double cross(struct vertex a, struct vertex b) { return a.x * b.y - a.y * b.x; }

/* NaN for a cell on the far side of the sphere. */
static struct vertex project(const struct plane *plane, int64_t cell) {
  double at[3];
  embed_cell(plane->grid, cell, at);
  if (!plane->grid->sphere) return (struct vertex){at[0] - plane->origin[0], at[1] - plane->origin[1]};
  double depth = dot(at, plane->origin);
  if (depth < 0.01) return (struct vertex){NAN, NAN};
  return (struct vertex){dot(at, plane->east) / depth, dot(at, plane->north) / depth};
}

/* Newton's method for the (s, t) at which the bilinear map of the corners 00, 10, 01, 11 reaches the origin. */
static bool invert_bilinear(const struct vertex p[4], double *s, double *t) {
  struct vertex twist = {p[0].x - p[1].x - p[2].x + p[3].x, p[0].y - p[1].y - p[2].y + p[3].y};
  *s = *t = 0.5;
  for (int step = 0; step < 20; step++) {
    struct vertex ds = {p[1].x - p[0].x + *t * twist.x, p[1].y - p[0].y + *t * twist.y};
    struct vertex dt = {p[2].x - p[0].x + *s * twist.x, p[2].y - p[0].y + *s * twist.y};
    struct vertex miss = {p[0].x + *s * ds.x + *t * (p[2].x - p[0].x), p[0].y + *s * ds.y + *t * (p[2].y - p[0].y)};
    double area = cross(ds, dt);
    if (!(fabs(area) > 0)) return false;
    double back_s = cross(miss, dt) / area, back_t = cross(ds, miss) / area;
    *s -= back_s;
    *t -= back_t;
    if (fabs(back_s) + fabs(back_t) < NEGLIGIBLE) return fmax(fabs(*s - 0.5), fabs(*t - 0.5)) <= 0.5 + NEGLIGIBLE;
  }
  return false;
}

static struct stencil quadrilateral_stencil(const struct plane *plane, int64_t row, int64_t column) {
  const struct grid *grid = plane->grid;
  struct stencil stencil = {0};
  if (row < 0 || column < 0) return stencil;
  int64_t rows[2] = {row, next_index(grid, 0, row)}, columns[2] = {column, next_index(grid, 1, column)}, cells[4];
  if (rows[1] < 0 || columns[1] < 0) return stencil;
  struct vertex corners[4];
  for (int c = 0; c < 4; c++) {
    cells[c] = rows[c / 2] * grid->shape[1] + columns[c % 2];
    corners[c] = project(plane, cells[c]);
  }
  double s, t;
  if (invert_bilinear(corners, &s, &t))
    for (int c = 0; c < 4; c++) add_entry(&stencil, cells[c], (c % 2 ? s : 1 - s) * (c / 2 ? t : 1 - t));
  return stencil;
}

static struct stencil curvilinear_stencil(const struct plane *plane, const struct neighbor *nearest, int count) {
  const struct grid *grid = plane->grid;
  struct stencil stencil = {0};
  for (int n = 0; n < count; n++)
    for (int side = 0; side < 4 && !stencil.count; side++) {
      int64_t row = nearest[n].index / grid->shape[1] - side / 2, column = nearest[n].index % grid->shape[1] - side % 2;
      stencil =
          quadrilateral_stencil(plane, row < 0 ? grid->ring[0] - 1 : row, column < 0 ? grid->ring[1] - 1 : column);
    }
  return stencil;
}

/* Land is a hole in many meshes. A position is in one if its nearest cell has six others closer than it is. */
static bool is_in_hole(const struct grid *grid, struct neighbor nearest) {
  double at[3];
  embed_cell(grid, nearest.index, at);
  return count_within(&grid->tree, at, sqrt(nearest.square)) > 6;
}

/* Of the triangles around the origin, Delaunay's has the least weighted sum of its corners' square distances. */
static struct stencil triangle_stencil(const struct plane *plane, const struct neighbor *nearest, int count) {
  struct stencil best = {0};
  struct vertex p[NEIGHBORS];
  double least = INFINITY;
  for (int n = 0; n < count; n++) p[n] = project(plane, nearest[n].index);
  for (int k = 2; k < count; k++)
    for (int j = 1; j < k; j++)
      for (int i = 0; i < j; i++) {
        double a = cross(p[j], p[k]), b = cross(p[k], p[i]), c = cross(p[i], p[j]), area = a + b + c;
        double slack = -NEGLIGIBLE * area * area;
        if (!(a * area >= slack && b * area >= slack && c * area >= slack &&
              fabs(area) > NEGLIGIBLE * nearest[k].square))
          continue;
        double sum = (a * nearest[i].square + b * nearest[j].square + c * nearest[k].square) / area;
        if (sum >= least) continue;
        least = sum;
        best.count = 0;
        add_entry(&best, nearest[i].index, a / area);
        add_entry(&best, nearest[j].index, b / area);
        add_entry(&best, nearest[k].index, c / area);
      }
  return best;
}

static bool is_at_cell(const struct grid *grid, int64_t cell, const double position[2]) {
  double center[2];
  cell_position(grid, cell, center);
  double x = grid->sphere ? center[0] + remainder(position[0] - center[0], 360) : position[0];
  return nearly_equal(center[0], x) && nearly_equal(center[1], position[1]);
}

struct stencil horizontal_stencil(const struct grid *grid, const double position[2]) {
  if (grid->kind == REGULAR) return normalized(regular_stencil(grid, position));
  struct plane plane = plane_at(grid, position);
  struct neighbor nearest[NEIGHBORS];
  int count = find_nearest(&grid->tree, plane.origin, NEIGHBORS, nearest);
  struct stencil stencil = {0};
  if (grid->kind == CURVILINEAR)
    stencil = curvilinear_stencil(&plane, nearest, count);
  else if (!is_in_hole(grid, nearest[0]))
    stencil = triangle_stencil(&plane, nearest, count);
  if (!stencil.count && is_at_cell(grid, nearest[0].index, position)) add_entry(&stencil, nearest[0].index, 1);
  return normalized(stencil);
}

int64_t nearby_cell(const struct grid *grid, const double position[2]) {
  if (grid->kind == REGULAR) {
    int64_t index[2];
    for (int a = 0; a < 2; a++)
      index[a] = bracket(grid->coordinates[a], grid->shape[grid->along[a]], nearest_image(grid, a, position[a]));
    return regular_cell(grid, index[0], index[1]);
  }
  double at[3];
  struct neighbor nearest = {0};
  embed(grid->sphere, position, at);
  find_nearest(&grid->tree, at, 1, &nearest);
  return nearest.index;
}
