/* Finds and reads the table that lists each polygon's corners. */
#include "state/files/mesh.h"

#include <math.h>

#include "dataset/encoding.h"
#include "grid/links.h"
#include "state/files/companion.h"

enum { FEWEST_CORNERS = 3, MOST_CORNERS = 32, NO_CORNER = -1 };

struct polygons {
  int64_t count;
  int corners;
  int32_t *cells;  /* [polygon][corner], with NO_CORNER where a polygon has fewer. */
  int64_t highest; /* The highest of those cells. */
};

/* ---- Finding the table ---- */

static const struct array *find_by_role(struct context *ctx, struct ensemble *ensemble, const struct dataset *dataset) {
  struct name_map *known = &ensemble->indexes.polygons;
  if (look_up_index(&known->index, dataset->path) >= 0) return mapped_value(known, dataset->path);

  struct array *found = NULL;
  for (int64_t a = 0; a < dataset->array_count && !found; a++) {
    struct array *array = dataset->arrays[a];
    if (array->rank == 2 && is_one_of(text_attribute(ctx, array, "cf_role"), "face_node_connectivity")) found = array;
  }
  map_to_value(ctx, known, dataset->path, found);
  return found;
}

static const struct array *find_connectivity(struct context *ctx, struct ensemble *ensemble,
                                             const struct storage *storage) {
  struct names names = split(ctx, first_text(&ensemble->config->ensemble.connectivity), "|");
  const struct array *array = NULL;
  for (int64_t n = 0; n < names.count && !array; n++)
    array = find_companion(ctx, &ensemble->grid_files, storage, names.items[n]).array;

  if (!array) array = find_by_role(ctx, ensemble, storage->array->dataset);
  for (int64_t f = 0; f < ensemble->grid_files.count && !array; f++)
    array = find_by_role(ctx, ensemble, ensemble->grid_files.items[f].dataset);
  return array;
}

/* ---- Reading it ---- */

/* The longer of the table's two dimensions counts the polygons, and the shorter their corners. */
static int polygon_dimension(const struct array *array) { return array->lengths[1] > array->lengths[0] ? 1 : 0; }

/* UGRID counts cells from 0 unless it says otherwise, and models count them from 1. */
static double first_index(struct context *ctx, const struct array *array) {
  return number_attribute(ctx, array, "start_index", text_attribute(ctx, array, "cf_role") ? 0 : 1);
}

static bool read_polygons(struct context *ctx, const struct array *array, struct polygons *polygons) {
  int along = polygon_dimension(array);
  size_t count = array->lengths[along];
  size_t corners = array->lengths[1 - along];
  if (array->rank != 2 || corners < FEWEST_CORNERS || corners > MOST_CORNERS || count > MAX_CELLS)
    return fail(ctx, "%s: %s%s must list %d to %d corners for each polygon", array->path, array->name,
                shape_text(ctx, array), FEWEST_CORNERS, MOST_CORNERS);

  int64_t size = (int64_t)(count * corners);
  if (!check_memory(ctx, (double)size * (sizeof(double) + sizeof(int32_t)), array->name)) return false;
  double *values = allocate(ctx, size, sizeof *values);
  if (!read_values(ctx, array, (size_t[2]){0}, array->lengths, values)) return false;

  *polygons = (struct polygons){(int64_t)count, (int)corners, allocate(ctx, size, sizeof(int32_t)), NO_CORNER};
  double first = first_index(ctx, array);
  for (int64_t i = 0; i < size; i++) {
    int64_t stored = along == 0 ? i : i % polygons->corners * polygons->count + i / polygons->corners;
    double cell = values[stored] - first;
    polygons->cells[i] = cell >= 0 ? (int32_t)fmin(cell, MAX_CELLS) : NO_CORNER;
    polygons->highest = larger(polygons->highest, polygons->cells[i]);
  }
  release(values);
  return true;
}

/* ---- Variables on the corners ---- */

bool connect_grid(struct context *ctx, struct ensemble *ensemble, const struct storage *storage, struct grid *grid) {
  const struct reference *setting = &ensemble->config->ensemble.connectivity;
  const struct array *array = find_connectivity(ctx, ensemble, storage);
  if (!array)
    return setting->is_preset || fail(ctx, "%s: there is no variable %s in %s or in an Ensemble/Grid File",
                                      setting->key, first_text(setting), storage->array->path);
  struct polygons polygons;
  if (!read_polygons(ctx, array, &polygons)) return false;

  /* A regional mesh may mark a corner beyond its edge by one more than it has cells. */
  bool marks_its_edge = polygons.highest == grid->cells;
  for (int64_t i = 0; marks_its_edge && i < polygons.count * polygons.corners; i++)
    if (polygons.cells[i] == grid->cells) polygons.cells[i] = NO_CORNER;

  if (marks_its_edge || polygons.highest == grid->cells - 1)
    link_polygons(ctx, grid, polygons.cells, polygons.count, polygons.corners);
  release(polygons.cells);
  return true;
}

/* ---- Variables on the polygons ---- */

bool lies_on_polygons(struct context *ctx, struct ensemble *ensemble, struct storage *storage) {
  const struct array *array = find_connectivity(ctx, ensemble, storage);
  if (!array || array->rank != 2) return false;

  for (int d = storage->array->rank - 1; d >= 0; d--) {
    if (!is_spatial(storage, d) || storage->array->lengths[d] != array->lengths[polygon_dimension(array)]) continue;
    struct companion table = {.array = array, .in_grid_file = true, .span_count = 1, .spans = {d}};
    storage->coordinates[X_COORDINATE] = table;
    storage->coordinates[Y_COORDINATE] = table;
    return true;
  }
  return false;
}

bool is_on_polygons(const struct storage *storage) {
  return storage->coordinates[X_COORDINATE].array == storage->coordinates[Y_COORDINATE].array;
}

/* The mean of a polygon's corners in space. It is NaN if the polygon has none. */
static void find_center(const struct polygons *polygons, int64_t polygon, const struct grid *corners,
                        double position[2]) {
  double sum[3] = {0};
  double count = 0;
  for (int c = 0; c < polygons->corners; c++) {
    int32_t cell = polygons->cells[polygon * polygons->corners + c];
    if (cell == NO_CORNER || cell >= corners->cells) continue;
    double at[3];
    embed_cell(corners, cell, at);
    for (int a = 0; a < 3; a++) sum[a] += at[a];
    count++;
  }

  for (int a = 0; a < 3; a++) sum[a] /= count;
  position_of(corners->sphere, sum, position);
}

bool place_on_polygons(struct context *ctx, const struct storage *storage, const struct grid *corners,
                       struct grid *grid) {
  if (!corners)
    return fail(
        ctx, "%s: %s lies on the polygons of a mesh; put a variable on their corners before it in Ensemble/Variables",
        storage->array->path, storage->array->name);
  struct polygons polygons;
  if (!read_polygons(ctx, storage->coordinates[X_COORDINATE].array, &polygons)) return false;

  grid->sphere = corners->sphere;
  grid->geographic = corners->geographic;
  for (int axis = 0; axis < 2; axis++) {
    grid->coordinates[axis] = allocate(ctx, grid->cells, sizeof(double));
    grid->names[axis] = corners->names[axis];
    grid->units[axis] = corners->units[axis];
  }

  for (int64_t p = 0; p < polygons.count; p++) {
    double position[2];
    find_center(&polygons, p, corners, position);
    for (int axis = 0; axis < 2; axis++) grid->coordinates[axis][p] = position[axis];
  }
  release(polygons.cells);
  return true;
}
