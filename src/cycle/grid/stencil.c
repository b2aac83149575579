/* Finds the cells around a position and their weights: by bisection on a regular grid, and otherwise among the nearest
 * cells, in a plane that touches the position. */
#include "grid/stencil.h"

#include "grid/links.h"

enum { NEIGHBORS = 16 }; /* The corners of a quadrilateral or a triangle are sought among so many cells. */

void add_to_stencil(struct stencil *stencil, int64_t index, double weight) {
  if (weight <= NEGLIGIBLE) return;
  int at = 0;
  while (at < stencil->count && stencil->indices[at] != index) at++;
  if (at == stencil->count) {
    stencil->indices[stencil->count++] = index;
    stencil->weights[at] = 0;
  }
  stencil->weights[at] += weight;
}

static struct stencil normalized(struct stencil stencil) {
  double sum = 0;
  for (int i = 0; i < stencil.count; i++) sum += stencil.weights[i];
  for (int i = 0; i < stencil.count; i++) stencil.weights[i] /= sum;
  return stencil;
}

/* ---- Along one axis ---- */

int64_t bracket(const double *values, int64_t count, int64_t stride, double value) {
  double direction = values[(count - 1) * stride] < values[0] ? -1 : 1;
  int64_t low = 0;
  while (count > 1) { /* This bisection has no branch to mispredict. */
    int64_t half = count / 2;
    low += direction * (value - values[(low + half) * stride]) >= 0 ? half : 0;
    count -= half;
  }
  return low;
}

/* The image of a periodic coordinate that is nearest to the middle of the axis. */
static double nearest_image(const struct grid *grid, int axis, double value) {
  const double *values = grid->coordinates[axis];
  double period = grid->periods[axis];
  double middle = (values[0] + values[grid->shape[grid->along[axis]] - 1]) / 2;
  return period > 0 ? value - period * round((value - middle) / period) : value;
}

/* An edge reaches half a step, or all the way to a pole that is at most a step from a row which circles it. */
static bool is_in_reach(const struct grid *grid, int axis, int64_t end, double value) {
  const double about_a_step = 1.01; /* Gaussian latitudes are not quite evenly spaced. */
  const double *values = grid->coordinates[axis];
  double step = fabs(values[end] - values[end ? end - 1 : 1]);
  bool polar = grid->sphere && axis == 1 && grid->ring[grid->along[0]] && 90 - fabs(values[end]) < about_a_step * step;
  return polar || fabs(value - values[end]) <= step * HALF_A_STEP;
}

static struct stencil axis_stencil(const struct grid *grid, int axis, double value, bool reach) {
  int dimension = grid->along[axis];
  const double *values = grid->coordinates[axis];
  int64_t last = grid->shape[dimension] - 1;
  value = nearest_image(grid, axis, value);

  if (last > 0 && (value - values[0]) * (values[last] - value) >= 0) {
    int64_t i = smaller(bracket(values, last + 1, 1, value), last - 1);
    struct stencil stencil = stencil_between(i, i + 1, (value - values[i]) / (values[i + 1] - values[i]));
    return stencil.count == 1 || next_index(grid, dimension, i) >= 0 ? stencil : (struct stencil){0};
  }

  if (nearly_equal(values[0], value)) return stencil_between(0, last, 0);
  if (nearly_equal(values[last], value)) return stencil_between(0, last, 1);
  if (!grid->ring[dimension]) {
    int64_t end = fabs(value - values[0]) < fabs(value - values[last]) ? 0 : last;
    bool is_reached = reach && last > 0 && is_in_reach(grid, axis, end, value);
    return is_reached ? stencil_between(end, end, 0) : (struct stencil){0};
  }

  /* The value lies in the seam, between the last cell and the first. */
  double turn = copysign(grid->periods[axis], values[last] - values[0]);
  if ((value - values[0]) * turn < 0) value += turn;
  return stencil_between(last, 0, (value - values[last]) / (values[0] + turn - values[last]));
}

static int64_t regular_cell(const struct grid *grid, int64_t x, int64_t y) {
  return grid->along[0] ? y * grid->shape[1] + x : x * grid->shape[1] + y;
}

static struct stencil regular_stencil(const struct grid *grid, const double position[2], bool reach) {
  struct stencil x = axis_stencil(grid, 0, position[0], reach);
  struct stencil y = axis_stencil(grid, 1, position[1], reach);
  struct stencil stencil = {0};
  for (int j = 0; j < y.count; j++)
    for (int i = 0; i < x.count; i++)
      add_to_stencil(&stencil, regular_cell(grid, x.indices[i], y.indices[j]), x.weights[i] * y.weights[j]);
  return stencil;
}

/* ---- In a plane ---- */

/* Its origin is the position. On the sphere it is the gnomonic plane, where great circles are straight, so that
 * neighbouring polygons meet exactly, at the poles too. */
struct plane {
  const struct grid *grid;
  double origin[3], frame[2][3];
};

struct vertex {
  double x, y;
};

static struct plane plane_at(const struct grid *grid, const double position[2]) {
  struct plane plane = {.grid = grid};
  embed(grid->sphere, position, plane.origin);
  find_frame(grid->sphere, position, plane.frame);
  return plane;
}

static double cross(struct vertex a, struct vertex b) { return a.x * b.y - a.y * b.x; }

/* NaN for a cell on the far side of the sphere. */
static struct vertex project(const struct plane *plane, int64_t cell) {
  const double least_depth = 0.01; /* Nearer to the horizon, the projection grows without bound. */
  double at[3];
  embed_cell(plane->grid, cell, at);
  if (!plane->grid->sphere) return (struct vertex){at[0] - plane->origin[0], at[1] - plane->origin[1]};

  double depth = dot(at, plane->origin);
  if (depth < least_depth) return (struct vertex){NAN, NAN};
  return (struct vertex){dot(at, plane->frame[0]) / depth, dot(at, plane->frame[1]) / depth};
}

/* ---- Quadrilaterals ---- */

/* Newton's method for the (s, t) at which the bilinear map of the corners 00, 10, 01, 11 reaches the origin. */
static bool invert_bilinear(const struct vertex p[4], double *s, double *t) {
  enum { MOST_STEPS = 20 };
  struct vertex twist = {p[0].x - p[1].x - p[2].x + p[3].x, p[0].y - p[1].y - p[2].y + p[3].y};
  *s = 0.5;
  *t = 0.5;

  for (int step = 0; step < MOST_STEPS; step++) {
    struct vertex ds = {p[1].x - p[0].x + *t * twist.x, p[1].y - p[0].y + *t * twist.y};
    struct vertex dt = {p[2].x - p[0].x + *s * twist.x, p[2].y - p[0].y + *s * twist.y};
    struct vertex miss = {p[0].x + *s * ds.x + *t * (p[2].x - p[0].x), p[0].y + *s * ds.y + *t * (p[2].y - p[0].y)};
    double area = cross(ds, dt);
    if (!(fabs(area) > 0)) return false;

    double back_s = cross(miss, dt) / area;
    double back_t = cross(ds, miss) / area;
    *s -= back_s;
    *t -= back_t;
    if (fabs(back_s) + fabs(back_t) < NEGLIGIBLE) return true;
  }
  return false;
}

/* Returns how far outside the quadrilateral the origin lies, in steps, or infinity if it is out of reach. The stencil
 * is that of the nearest place inside. */
static double try_quadrilateral(const struct plane *plane, int64_t row, int64_t column, struct stencil *stencil) {
  const struct grid *grid = plane->grid;
  if (row < 0 || column < 0) return INFINITY;
  const int64_t rows[2] = {row, next_index(grid, 0, row)};
  const int64_t columns[2] = {column, next_index(grid, 1, column)};
  if (rows[1] < 0 || columns[1] < 0) return INFINITY;

  int64_t cells[4];
  struct vertex corners[4];
  for (int c = 0; c < 4; c++) {
    cells[c] = rows[c / 2] * grid->shape[1] + columns[c % 2];
    corners[c] = project(plane, cells[c]);
  }
  double s;
  double t;
  if (!invert_bilinear(corners, &s, &t)) return INFINITY;

  double beyond[2] = {fmax(0, fabs(s - 0.5) - 0.5), fmax(0, fabs(t - 0.5) - 0.5)};
  s = fmax(0, fmin(1, s));
  t = fmax(0, fmin(1, t));
  *stencil = (struct stencil){0};
  for (int c = 0; c < 4; c++) add_to_stencil(stencil, cells[c], (c % 2 ? s : 1 - s) * (c / 2 ? t : 1 - t));
  return fmax(beyond[0], beyond[1]) > HALF_A_STEP ? INFINITY : beyond[0] + beyond[1];
}

/* Does the same for the best of the four quadrilaterals around each of the nearest cells. */
static double find_quadrilateral(const struct plane *plane, const struct neighbor *nearest, int count,
                                 struct stencil *best) {
  const struct grid *grid = plane->grid;
  double least = INFINITY;
  for (int n = 0; n < count; n++)
    for (int side = 0; side < 4 && least > NEGLIGIBLE; side++) {
      int64_t row = nearest[n].index / grid->shape[1] - side / 2;
      int64_t column = nearest[n].index % grid->shape[1] - side % 2;
      if (row < 0) row = grid->ring[0] - 1;
      if (column < 0) column = grid->ring[1] - 1;

      struct stencil stencil;
      double beyond = try_quadrilateral(plane, row, column, &stencil);
      if (!(beyond < least)) continue;
      least = beyond;
      *best = stencil;
    }
  return least;
}

/* ---- Triangles ---- */

/* The weights of a triangle's corners, if it holds the origin and its area is above `least`. */
static bool try_triangle(struct vertex p, struct vertex q, struct vertex r, double least, double weights[3]) {
  const double parts[3] = {cross(q, r), cross(r, p), cross(p, q)};
  const double area = parts[0] + parts[1] + parts[2];
  const double slack = -NEGLIGIBLE * area * area;
  if (!(parts[0] * area >= slack && parts[1] * area >= slack && parts[2] * area >= slack && fabs(area) > least))
    return false;

  for (int c = 0; c < 3; c++) weights[c] = parts[c] / area;
  return true;
}

/* Of the triangles around the origin, Delaunay's has the least weighted sum of its corners' square distances. */
static struct stencil delaunay_stencil(const struct plane *plane, const struct neighbor *nearest, int count) {
  struct vertex p[NEIGHBORS];
  for (int n = 0; n < count; n++) p[n] = project(plane, nearest[n].index);

  struct stencil best = {0};
  double least = INFINITY;
  for (int k = 2; k < count; k++)
    for (int j = 1; j < k; j++)
      for (int i = 0; i < j; i++) {
        double weights[3];
        if (!try_triangle(p[i], p[j], p[k], NEGLIGIBLE * nearest[k].square, weights)) continue;
        double sum = weights[0] * nearest[i].square + weights[1] * nearest[j].square + weights[2] * nearest[k].square;
        if (sum >= least) continue;

        const int corners[3] = {i, j, k};
        least = sum;
        best.count = 0;
        for (int c = 0; c < 3; c++) add_to_stencil(&best, nearest[corners[c]].index, weights[c]);
      }
  return best;
}

/* Tries the mesh's own triangles around the nearest cells. */
static struct stencil mesh_stencil(const struct plane *plane, const struct neighbor *nearest, int count) {
  struct stencil stencil = {0};
  for (int n = 0; n < count; n++) {
    const struct pair *around;
    for (int64_t t = pairs_from(&plane->grid->around, nearest[n].index, &around) - 1; t >= 0; t--) {
      const int32_t *cells = plane->grid->triangles[around[t].to].cells;
      double weights[3];
      if (!try_triangle(project(plane, cells[0]), project(plane, cells[1]), project(plane, cells[2]), 0, weights))
        continue;
      for (int c = 0; c < 3; c++) add_to_stencil(&stencil, cells[c], weights[c]);
      return stencil;
    }
  }
  return stencil;
}

/* ---- Choosing the way ---- */

/* Land is a hole in many meshes. A position is in one if its nearest cell has a whole ring of others closer than it. */
static bool is_in_hole(const struct grid *grid, struct neighbor nearest) {
  enum { RING_CELLS = 6 };
  double at[3];
  embed_cell(grid, nearest.index, at);
  return count_within(&grid->tree, at, sqrt(nearest.square)) > RING_CELLS;
}

static bool is_at_seam(const struct grid *grid, const struct neighbor *nearest, int count) {
  const struct pair *links;
  for (int n = 0; n < count && n < 2; n++)
    if (pairs_from(&grid->links, nearest[n].index, &links)) return true;
  return false;
}

/* Whether the position is nearer to a cell than half the way to that cell's own nearest. */
static bool is_in_cell(const struct grid *grid, struct neighbor cell) {
  double at[3];
  struct neighbor nearest[2];
  embed_cell(grid, cell.index, at);
  return find_nearest(&grid->tree, at, 2, nearest) == 2 && 4 * cell.square <= nearest[1].square;
}

static bool is_at_cell(const struct grid *grid, int64_t cell, const double position[2]) {
  double center[2];
  cell_position(grid, cell, center);
  double x = grid->sphere ? center[0] + remainder(position[0] - center[0], 360) : position[0];
  return nearly_equal(center[0], x) && nearly_equal(center[1], position[1]);
}

struct stencil horizontal_stencil(const struct grid *grid, const double position[2], bool reach) {
  if (grid->kind == REGULAR) return normalized(regular_stencil(grid, position, reach));

  struct plane plane = plane_at(grid, position);
  struct neighbor nearest[NEIGHBORS];
  int count = find_nearest(&grid->tree, plane.origin, NEIGHBORS, nearest);

  struct stencil stencil = {0};
  struct stencil edge = {0};
  if (grid->kind == UNSTRUCTURED) {
    if (grid->has_polygons)
      stencil = mesh_stencil(&plane, nearest, count);
    else if (!is_in_hole(grid, nearest[0]))
      stencil = delaunay_stencil(&plane, nearest, count);
  } else if (find_quadrilateral(&plane, nearest, count, &edge) <= NEGLIGIBLE) {
    stencil = edge;
  } else if (is_at_seam(grid, nearest, count)) {
    stencil = delaunay_stencil(&plane, nearest, count);
  }

  /* No polygon holds the position. */
  if (!stencil.count && is_at_cell(grid, nearest[0].index, position)) add_to_stencil(&stencil, nearest[0].index, 1);
  if (!stencil.count && reach) stencil = edge;
  if (!stencil.count && reach && is_in_cell(grid, nearest[0])) add_to_stencil(&stencil, nearest[0].index, 1);
  return normalized(stencil);
}

int64_t nearby_cell(const struct grid *grid, const double position[2]) {
  if (grid->kind == REGULAR) {
    int64_t index[2];
    for (int a = 0; a < 2; a++)
      index[a] = bracket(grid->coordinates[a], grid->shape[grid->along[a]], 1, nearest_image(grid, a, position[a]));
    return regular_cell(grid, index[0], index[1]);
  }

  double at[3];
  struct neighbor nearest = {0};
  embed(grid->sphere, position, at);
  find_nearest(&grid->tree, at, 1, &nearest);
  return nearest.index;
}

int64_t nearest_cell(const struct grid *grid, const double position[2]) {
  struct stencil around = grid->kind == REGULAR ? regular_stencil(grid, position, true) : (struct stencil){0};
  if (!around.count) return nearby_cell(grid, position);

  int heaviest = 0;
  for (int c = 1; c < around.count; c++)
    if (around.weights[c] > around.weights[heaviest]) heaviest = c;
  return around.indices[heaviest];
}
