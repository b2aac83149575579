#include "state/files/mesh.h"

#include <math.h>

#include "dataset/encoding.h"
#include "grid/links.h"
#include "state/files/coordinates.h"

enum { MOST_CORNERS = 32 };

struct polygons {
  int64_t count, highest;
  int corners;
  int32_t *cells; /* [count][corners]; -1 where absent */
};

static const struct array *find_by_role(struct context *ctx, const struct dataset *dataset) {
  for (int64_t a = 0; a < dataset->array_count; a++)
    if (dataset->arrays[a]->rank == 2 &&
        is_one_of(text_attribute(ctx, dataset->arrays[a], "cf_role"), "face_node_connectivity"))
      return dataset->arrays[a];
  return NULL;
}

static const struct array *find_connectivity(struct context *ctx, const struct ensemble *ensemble,
                                             const struct storage *storage) {
  struct names names = split(ctx, first_text(&ensemble->config->ensemble.connectivity), "|");
  const struct array *array = NULL;
  for (int64_t n = 0; n < names.count && !array; n++) array = look_up(ctx, ensemble, storage, names.items[n]).array;
  if (array) return array;
  array = find_by_role(ctx, storage->array->dataset);
  for (int64_t f = 0; f < ensemble->grid_files.count && !array; f++)
    array = find_by_role(ctx, ensemble->grid_files.items[f].dataset);
  return array;
}

/* The dimension that counts them; the other is the shorter. */
static int polygon_dimension(const struct array *array) { return array->lengths[1] > array->lengths[0]; }

/* UGRID counts cells from 0 unless it says otherwise, and models from 1. */
static bool read_polygons(struct context *ctx, const struct array *array, struct polygons *polygons) {
  int along = polygon_dimension(array);
  if (array->rank != 2 || array->lengths[!along] < 3 || array->lengths[!along] > MOST_CORNERS ||
      array->lengths[along] > MAX_CELLS)
    return fail(ctx, "%s: %s%s must list 3 to %d corners for each polygon", array->path, array->name,
                shape_text(ctx, array), MOST_CORNERS);
  *polygons = (struct polygons){(int64_t)array->lengths[along], -1, (int)array->lengths[!along], NULL};
  int64_t size = polygons->count * polygons->corners;
  if (!check_memory(ctx, 12.0 * (double)size, array->name)) return false;
  double *values = allocate(ctx, size, sizeof *values),
         base = number_attribute(ctx, array, "start_index", !text_attribute(ctx, array, "cf_role"));
  if (!read_values(ctx, array, (size_t[2]){0}, array->lengths, values)) return false;
  polygons->cells = allocate(ctx, size, sizeof *polygons->cells);
  for (int64_t i = 0; i < size; i++) {
    double cell = values[along ? i % polygons->corners * polygons->count + i / polygons->corners : i] - base;
    polygons->cells[i] = cell >= 0 ? (int32_t)fmin(cell, MAX_CELLS) : -1;
    polygons->highest = larger(polygons->highest, polygons->cells[i]);
  }
  release(values);
  return true;
}

bool connect_grid(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                  struct grid *grid) {
  const struct array *array = find_connectivity(ctx, ensemble, storage);
  const char *key = "Ensemble/Connectivity";
  struct polygons polygons;
  if (!array)
    return ensemble->config->ensemble.connectivity.is_preset ||
           fail(ctx, "%s: there is no variable %s in %s or in an Ensemble/Grid File", key,
                first_text(&ensemble->config->ensemble.connectivity), storage->array->path);
  if (!read_polygons(ctx, array, &polygons)) return false;
  /* A regional mesh may mark a cell beyond its edge by one more than it has. */
  for (int64_t i = 0; polygons.highest == grid->cells && i < polygons.count * polygons.corners; i++)
    if (polygons.cells[i] == grid->cells) polygons.cells[i] = -1;
  if (polygons.highest == grid->cells - 1 || polygons.highest == grid->cells)
    link_polygons(ctx, grid, polygons.cells, polygons.count, polygons.corners);
  release(polygons.cells);
  return true;
}

bool lies_on_polygons(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  const struct array *array = find_connectivity(ctx, ensemble, storage);
  if (!array || array->rank != 2) return false;
  for (int d = storage->array->rank - 1; d >= 0; d--) {
    if (!is_spatial(storage, d) || storage->array->lengths[d] != array->lengths[polygon_dimension(array)]) continue;
    storage->coordinates[0] = storage->coordinates[1] = (struct companion){array, true, .span_count = 1, .spans = {d}};
    return true;
  }
  return false;
}

bool is_on_polygons(const struct storage *storage) {
  return storage->coordinates[0].array == storage->coordinates[1].array;
}

bool place_on_polygons(struct context *ctx, const struct storage *storage, const struct grid *corners,
                       struct grid *grid) {
  struct polygons polygons;
  if (!corners)
    return fail(
        ctx, "%s: %s lies on the polygons of a mesh; put a variable on their corners before it in Ensemble/Variables",
        storage->array->path, storage->array->name);
  if (!read_polygons(ctx, storage->coordinates[0].array, &polygons)) return false;
  grid->sphere = corners->sphere, grid->geographic = corners->geographic;
  for (int axis = 0; axis < 2; axis++) {
    grid->coordinates[axis] = allocate(ctx, grid->cells, sizeof(double));
    grid->names[axis] = corners->names[axis], grid->units[axis] = corners->units[axis];
  }
  for (int64_t p = 0; p < polygons.count; p++) {
    double sum[3] = {0}, count = 0, at[3], position[2];
    for (const int32_t *cell = polygons.cells + p * polygons.corners;
         cell < polygons.cells + (p + 1) * polygons.corners; cell++) {
      if (*cell < 0 || *cell >= corners->cells) continue;
      embed_cell(corners, *cell, at);
      for (int a = 0; a < 3; a++) sum[a] += at[a];
      count++;
    }
    for (int a = 0; a < 3; a++) sum[a] /= count;
    position_of(grid->sphere, sum, position);
    for (int axis = 0; axis < 2; axis++) grid->coordinates[axis][p] = position[axis];
  }
  release(polygons.cells);
  return true;
}
