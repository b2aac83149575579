#include "state/files/make_grid.h"

#include <math.h>
#include <string.h>

#include "grid/completion.h"
#include "grid/stagger.h"
#include "state/files/axis.h"
#include "state/files/coordinates.h"
#include "state/files/members.h"
#include "state/files/mesh.h"
#include "support/units.h"

/* The array that describes the rotated pole of a variable's coordinates, or NULL. */
static const struct array *find_rotated_pole(struct context *ctx, const struct storage *storage) {
  const struct array *x = storage->coordinates[0].array, *mapping;
  const char *named = text_attribute(ctx, storage->array, "grid_mapping");
  bool rotated = is_one_of(text_attribute(ctx, x, "standard_name"), "grid_longitude");
  if (!rotated) return NULL;
  for (int64_t a = -1; a < x->dataset->array_count; a++) {
    mapping = a >= 0 ? x->dataset->arrays[a] : named ? find_any_array(x->dataset, named) : NULL;
    if (mapping && is_one_of(text_attribute(ctx, mapping, "grid_mapping_name"), "rotated_latitude_longitude"))
      return mapping;
  }
  return NULL;
}

static bool unrotate(struct context *ctx, const struct array *mapping, struct grid *grid) {
  double pole[3] = {number_attribute(ctx, mapping, "grid_north_pole_longitude", NAN),
                    number_attribute(ctx, mapping, "grid_north_pole_latitude", NAN),
                    number_attribute(ctx, mapping, "north_pole_grid_longitude", 0)};
  if (!isfinite(pole[0] + pole[1] + pole[2]))
    return fail(ctx, "%s: %s lacks grid_north_pole_longitude or grid_north_pole_latitude", mapping->path,
                mapping->name);
  unrotate_grid(ctx, grid, pole);
  return true;
}

/* What a model names as coordinates are longitude and latitude, unless they say otherwise. */
static enum meaning meaning_as(struct context *ctx, const struct ensemble *ensemble, const struct array *array,
                               enum meaning usual) {
  enum meaning meaning = meaning_of(ctx, ensemble, array);
  if (meaning || !ensemble->config->ensemble.preset_names_coordinates) return meaning;
  return is_length(ctx, stated_units(units_of(ctx, ensemble, array))) ? usual - LONGITUDE + PLANE_X : usual;
}

static bool choose_geometry(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                            bool unrotates, struct grid *grid) {
  const struct array *x = storage->coordinates[0].array, *y = storage->coordinates[1].array;
  enum geometry geometry = ensemble->config->localization.geometry;
  const char *name = storage->array->name;
  enum meaning of_x = meaning_as(ctx, ensemble, x, LONGITUDE),
               of_y = y ? meaning_as(ctx, ensemble, y, LATITUDE) : PLANE_Y;
  if (of_x == LATITUDE || of_y == LONGITUDE)
    return fail(ctx, "the Coordinates of %s must name the longitude first, then the latitude", name);
  grid->geographic = unrotates || (of_x == LONGITUDE && of_y == LATITUDE);
  if (!geometry && !grid->geographic && (of_x != PLANE_X || of_y != PLANE_Y))
    return fail(ctx, "%s does not say whether %s is a longitude or an x; set Localization/Geometry", x->path, x->name);
  grid->sphere = geometry ? geometry == SPHERICAL : grid->geographic;
  if (grid->sphere && !y) return fail(ctx, "%s: %s has no latitude, which a sphere needs", x->path, name);
  struct numbers periods = ensemble->config->localization.periods;
  for (int axis = 0; axis < smaller(periods.count, grid->axes); axis++) grid->periods[axis] = periods.items[axis];
  if (grid->sphere) memcpy(grid->periods, (double[2]){360, 0}, sizeof grid->periods);
  return true;
}

static bool read_tiles(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                       const struct companion *coordinate, double **values) {
  int64_t count = coordinate_length(storage, coordinate);
  const char *name = coordinate->array->name;
  *values = allocate(ctx, count * storage->tile_count, sizeof(double));
  for (int64_t t = 0; t < storage->tile_count; t++) {
    const struct array *array = coordinate->in_grid_file ? find_for_tile(&ensemble->grid_files, storage, t, name)
                                                         : find_array(storage->arrays[t]->dataset, name);
    double *tile;
    if (!array || !same_shape(array, coordinate->array))
      return fail(ctx, "there is no %s%s for the tile in %s; is it missing from Ensemble/Grid File?", name,
                  shape_text(ctx, coordinate->array), storage->arrays[t]->path);
    if (!read_coordinate(ctx, storage, coordinate, array, &tile)) return false;
    memcpy(*values + t * count, tile, count * sizeof *tile);
    release(tile);
  }
  return true;
}

static bool read_positions(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                           int axis, struct grid *grid) {
  const struct companion *coordinate = &storage->coordinates[axis];
  if (!read_tiles(ctx, ensemble, storage, coordinate, &grid->coordinates[axis])) return false;
  int64_t count = coordinate_length(storage, coordinate) * storage->tile_count;
  double *values = grid->coordinates[axis];
  grid->names[axis] = coordinate->array->name;
  grid->units[axis] = stated_units(units_of(ctx, ensemble, coordinate->array));
  grid->along[axis] = grid->kind == REGULAR && coordinate->spans[0] == storage->layout.place[COLUMN];
  if (grid->kind == REGULAR) {
    if (axis == 0) grid->x_along = grid->along[0];
    grid->backwards[axis] =
        count > 1 && (grid->sphere && !axis ? remainder(values[1] - values[0], 360) : values[1] - values[0]) < 0;
  }
  if (!grid->sphere) return true;
  if (grid->units[axis] && !strcasestr(grid->units[axis], "deg") && is_length(ctx, grid->units[axis]))
    return fail(ctx, "%s: %s is in %s, so it cannot lie on a sphere; if that is wrong, set %s", coordinate->array->path,
                grid->names[axis], grid->units[axis], variable_key(ctx, grid->names[axis], "Units"));
  if (is_one_of(grid->units[axis], "rad|radian|radians"))
    for (int64_t i = 0; i < count; i++) values[i] /= RADIANS_PER_DEGREE;
  grid->units[axis] = axis ? "degrees_north" : "degrees_east";
  return true;
}

/* Meshes are often stored in radians, and some models do not say so. */
static bool check_degrees(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                          const struct grid *grid) {
  const struct array *latitude = storage->coordinates[1].array;
  if (!latitude || !grid->sphere || grid->kind != UNSTRUCTURED || units_of(ctx, ensemble, latitude) ||
      ensemble->config->localization.geometry != UNSTATED_GEOMETRY)
    return true;
  for (int64_t cell = 0; cell < grid->cells; cell++)
    if (fabs(grid->coordinates[0][cell]) > 6.3 || fabs(grid->coordinates[1][cell]) > 1.571) return true;
  return fail(ctx,
              "%s: %s has no units and could be in radians; set Ensemble/Model, or %s and the same for the longitude",
              latitude->path, latitude->name, variable_key(ctx, latitude->name, "Units"));
}

/* A coordinate's own length along one of the variable's dimensions; the variable's if `coordinate` is NULL. */
static int64_t length_along(const struct storage *storage, const struct companion *coordinate, int dimension) {
  for (int d = 0; coordinate && dimension >= 0 && d < coordinate->array->rank; d++)
    if (coordinate->along[d] == dimension) return (int64_t)coordinate->array->lengths[d];
  return dimension < 0 ? 1 : (int64_t)storage->array->lengths[dimension];
}

static void set_shape(const struct storage *storage, const struct companion *coordinate, struct grid *grid) {
  for (int i = 0; i < 2; i++) {
    int dimension = storage->layout.place[ROW + i];
    grid->dimensions[i] = dimension < 0 ? NULL : storage->array->dimensions[dimension];
    grid->shape[i] = length_along(storage, coordinate, dimension);
  }
  grid->tile_rows = grid->shape[0];
  grid->shape[0] *= storage->tile_count * length_along(storage, NULL, storage->face);
  grid->cells = grid->shape[0] * grid->shape[1];
}

static bool complete(struct context *ctx, const struct storage *storage, struct grid *grid) {
  return complete_grid(ctx, grid) || fail(ctx, "%s: %s", storage->coordinates[0].array->path, ctx->message);
}

static const struct grid *connected_grid(const struct ensemble *ensemble) {
  for (int64_t g = 0; g < ensemble->grid_count; g++)
    if (ensemble->grids[g]->has_polygons) return ensemble->grids[g];
  return NULL;
}

static bool build_grid(struct context *ctx, struct ensemble *ensemble, const struct storage *storage,
                       struct grid *grid) {
  const struct companion *x = &storage->coordinates[0], *y = x + 1;
  grid->axes = y->array ? 2 : 1;
  grid->kind = x->span_count >= 2 ? CURVILINEAR : y->array && x->spans[0] == y->spans[0] ? UNSTRUCTURED : REGULAR;
  grid->x_along = 1;
  if (storage->tile_count > 1 && grid->kind != CURVILINEAR)
    return fail(
        ctx,
        "%s: tiles need coordinates along both of their dimensions, which %s is not; is an Ensemble/Grid File missing?",
        storage->array->path, x->array->name);
  set_shape(storage, is_on_polygons(storage) ? NULL : x, grid);
  if (is_on_polygons(storage))
    return place_on_polygons(ctx, storage, connected_grid(ensemble), grid) && complete(ctx, storage, grid);

  bool is_plane = !y->array || ensemble->config->localization.geometry == CARTESIAN;
  const struct array *pole = is_plane ? NULL : find_rotated_pole(ctx, storage);
  if (grid->axes == 1) grid->coordinates[1] = allocate(ctx, 1, sizeof(double));
  if (!choose_geometry(ctx, ensemble, storage, pole != NULL, grid) ||
      !read_positions(ctx, ensemble, storage, 0, grid) ||
      (y->array && !read_positions(ctx, ensemble, storage, 1, grid)) || !check_degrees(ctx, ensemble, storage, grid) ||
      (pole && !unrotate(ctx, pole, grid)) || !complete(ctx, storage, grid))
    return false;
  if (grid->kind == UNSTRUCTURED) return connect_grid(ctx, ensemble, storage, grid);

  struct grid centers = *grid;
  set_shape(storage, NULL, grid);
  if (grid->cells == centers.cells && grid->shape[1] == centers.shape[1]) return true;
  place_between(ctx, &centers, grid);
  grid->ring[0] = grid->ring[1] = 0, grid->links = (struct pairs){0};
  release(centers.coordinates[0]), release(centers.coordinates[1]), release(centers.tree.nodes);
  return complete(ctx, storage, grid);
}

static struct grid *shared_grid(struct context *ctx, struct ensemble *ensemble, struct grid *grid) {
  for (int64_t g = 0; g < ensemble->grid_count; g++)
    if (same_grid(ensemble->grids[g], grid)) {
      release(grid->coordinates[0]), release(grid->coordinates[1]), release(grid->tree.nodes);
      release(grid->links.items), release(grid->around.items), release(grid->triangles);
      return ensemble->grids[g];
    }
  ensemble->grids = make_room(ctx, ensemble->grids, ensemble->grid_count, sizeof(struct grid *));
  return ensemble->grids[ensemble->grid_count++] = grid;
}

/* All that the grid depends on. */
static const char *key_of(struct context *ctx, const struct storage *storage) {
  const char *key = format(ctx, "%p %p %lld %zu", (const void *)storage->coordinates[0].array,
                           (const void *)storage->coordinates[1].array, (long long)storage->tile_count,
                           storage->time < 0 ? 0 : storage->layout.fixed[storage->time]);
  for (int role = ROW; role <= COLUMN; role++) {
    int d = storage->layout.place[role];
    if (d >= 0) key = format(ctx, "%s %s=%zu", key, storage->array->dimensions[d], storage->array->lengths[d]);
  }
  return key;
}

bool make_grid(struct context *ctx, struct ensemble *ensemble, struct variable *variable) {
  const char *key = key_of(ctx, variable->storage);
  int64_t known = find_name(ensemble->grid_keys, key);
  if (known >= 0) return variable->grid = ensemble->keyed_grids[known], true;
  struct grid *grid = allocate(ctx, 1, sizeof *grid);
  if (!build_grid(ctx, ensemble, variable->storage, grid)) return false;
  const struct grid *first = ensemble->grid_count ? ensemble->grids[0] : grid;
  if (first->sphere != grid->sphere || first->axes != grid->axes ||
      (first->units[0] && grid->units[0] && !same_text(first->units[0], grid->units[0])))
    return fail(ctx,
                "%s: %s is located by %s, which is not of a kind with the %s of other variables; name its Coordinates",
                variable->storage->array->path, variable->name, grid->names[0], first->names[0]);
  ensemble->keyed_grids = make_room(ctx, ensemble->keyed_grids, ensemble->grid_keys.count, sizeof(struct grid *));
  variable->grid = ensemble->keyed_grids[ensemble->grid_keys.count] = shared_grid(ctx, ensemble, grid);
  add_name(ctx, &ensemble->grid_keys, key);
  return true;
}
