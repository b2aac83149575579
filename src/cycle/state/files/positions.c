/* Decides between a sphere and a plane, reads the coordinates of all tiles, and undoes radians and rotated poles. */
#include "state/files/positions.h"

#include <math.h>
#include <string.h>

#include "grid/completion.h"
#include "state/files/axis.h"
#include "state/files/companion.h"
#include "state/files/conventions.h"
#include "support/units.h"

#define FULL_CIRCLE 360

/* No longitude or latitude in radians exceeds these, even after rounding. */
#define GREATEST_LONGITUDE_IN_RADIANS 6.3
#define GREATEST_LATITUDE_IN_RADIANS 1.571

/* ---- Rotated poles ---- */

static bool describes_rotation(struct context *ctx, const struct array *mapping) {
  return mapping && is_one_of(text_attribute(ctx, mapping, "grid_mapping_name"), "rotated_latitude_longitude");
}

/* The array that describes the rotated pole of a variable's coordinates, or NULL. */
static const struct array *find_rotated_pole(struct context *ctx, const struct storage *storage) {
  const struct array *x = storage->coordinates[X_COORDINATE].array;
  if (!is_one_of(text_attribute(ctx, x, "standard_name"), "grid_longitude")) return NULL;

  const char *name = text_attribute(ctx, storage->array, "grid_mapping");
  const struct array *named = name ? find_any_array(x->dataset, name) : NULL;
  if (describes_rotation(ctx, named)) return named;
  for (int64_t a = 0; a < x->dataset->array_count; a++)
    if (describes_rotation(ctx, x->dataset->arrays[a])) return x->dataset->arrays[a];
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

/* ---- The geometry ---- */

/* The coordinates that a preset names are a longitude and a latitude, unless they say otherwise. */
static enum meaning meaning_along(struct context *ctx, const struct ensemble *ensemble, const struct array *array,
                                  int axis) {
  enum meaning meaning = meaning_of(ctx, ensemble, array);
  if (meaning != NO_MEANING || !ensemble->config->ensemble.preset_names_coordinates) return meaning;
  if (is_length(ctx, stated_units(units_of(ctx, ensemble, array)))) return axis == X_COORDINATE ? PLANE_X : PLANE_Y;
  return axis == X_COORDINATE ? LONGITUDE : LATITUDE;
}

static void set_periods(const struct config *config, struct grid *grid) {
  if (grid->sphere) {
    grid->periods[X_COORDINATE] = FULL_CIRCLE;
    return;
  }
  struct numbers periods = config->localization.periods;
  for (int axis = 0; axis < smaller(periods.count, grid->axes); axis++) grid->periods[axis] = periods.items[axis];
}

static bool choose_geometry(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                            bool is_rotated, struct grid *grid) {
  const char *name = storage->array->name;
  const struct array *x = storage->coordinates[X_COORDINATE].array;
  const struct array *y = storage->coordinates[Y_COORDINATE].array;
  enum meaning of_x = meaning_along(ctx, ensemble, x, X_COORDINATE);
  enum meaning of_y = y ? meaning_along(ctx, ensemble, y, Y_COORDINATE) : PLANE_Y;
  if (of_x == LATITUDE || of_y == LONGITUDE)
    return fail(ctx, "the Coordinates of %s must name the longitude first, then the latitude", name);
  grid->geographic = is_rotated || (of_x == LONGITUDE && of_y == LATITUDE);

  enum geometry geometry = ensemble->config->localization.geometry;
  bool is_plane = of_x == PLANE_X && of_y == PLANE_Y;
  if (geometry == UNSTATED_GEOMETRY && !grid->geographic && !is_plane)
    return fail(ctx, "%s does not say whether %s is a longitude or an x; set Localization/Geometry", x->path, x->name);
  grid->sphere = geometry == UNSTATED_GEOMETRY ? grid->geographic : geometry == SPHERICAL;
  if (grid->sphere && !y) return fail(ctx, "%s: %s has no latitude, which a sphere needs", x->path, name);

  set_periods(ensemble->config, grid);
  return true;
}

/* ---- The coordinates ---- */

/* Gives the values of one tile after those of another. */
static bool read_tiles(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                       const struct companion *coordinate, double **values) {
  const char *name = coordinate->array->name;
  int64_t count = coordinate_length(storage, coordinate);
  *values = allocate(ctx, count * storage->tile_count, sizeof(double));
  for (int64_t t = 0; t < storage->tile_count; t++) {
    const struct array *array = coordinate->in_grid_file ? find_for_tile(&ensemble->grid_files, storage, t, name)
                                                         : find_array(storage->arrays[t]->dataset, name);
    if (!array || !same_shape(array, coordinate->array))
      return fail(ctx, "there is no %s%s for the tile in %s; is it missing from Ensemble/Grid File?", name,
                  shape_text(ctx, coordinate->array), storage->arrays[t]->path);

    double *tile;
    if (!read_coordinate(ctx, storage, coordinate, array, &tile)) return false;
    memcpy(*values + t * count, tile, count * sizeof *tile);
    release(tile);
  }
  return true;
}

/* Notes which dimension an axis of a regular grid follows, and in which direction. */
static void orient_axis(const struct storage *storage, int axis, int64_t count, struct grid *grid) {
  grid->along[axis] = storage->coordinates[axis].spans[0] == storage->layout.place[COLUMN];
  if (axis == X_COORDINATE) grid->x_along = grid->along[axis];
  if (count < 2) return;

  double step = grid->coordinates[axis][1] - grid->coordinates[axis][0];
  if (grid->sphere && axis == X_COORDINATE) step = remainder(step, FULL_CIRCLE);
  grid->backwards[axis] = step < 0;
}

static bool convert_to_degrees(struct context *ctx, const struct array *array, int axis, int64_t count,
                               struct grid *grid) {
  const char *units = grid->units[axis];
  if (units && !strcasestr(units, "deg") && is_length(ctx, units))
    return fail(ctx, "%s: %s is in %s, so it cannot lie on a sphere; if that is wrong, set %s", array->path,
                array->name, units, variable_key(ctx, array->name, "Units"));

  if (is_one_of(units, "rad|radian|radians"))
    for (int64_t i = 0; i < count; i++) grid->coordinates[axis][i] /= RADIANS_PER_DEGREE;
  grid->units[axis] = axis == X_COORDINATE ? "degrees_east" : "degrees_north";
  return true;
}

static bool read_along(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage, int axis,
                       struct grid *grid) {
  const struct companion *coordinate = &storage->coordinates[axis];
  if (!read_tiles(ctx, ensemble, storage, coordinate, &grid->coordinates[axis])) return false;
  grid->names[axis] = coordinate->array->name;
  grid->units[axis] = stated_units(units_of(ctx, ensemble, coordinate->array));

  int64_t count = coordinate_length(storage, coordinate) * storage->tile_count;
  if (grid->kind == REGULAR) orient_axis(storage, axis, count, grid);
  return !grid->sphere || convert_to_degrees(ctx, coordinate->array, axis, count, grid);
}

/* Meshes are often stored in radians, and some models do not say so. */
static bool check_degrees(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                          const struct grid *grid) {
  const struct array *latitude = storage->coordinates[Y_COORDINATE].array;
  if (!latitude || !grid->sphere || grid->kind != UNSTRUCTURED) return true;
  if (units_of(ctx, ensemble, latitude) || ensemble->config->localization.geometry != UNSTATED_GEOMETRY) return true;

  for (int64_t cell = 0; cell < grid->cells; cell++)
    if (fabs(grid->coordinates[X_COORDINATE][cell]) > GREATEST_LONGITUDE_IN_RADIANS ||
        fabs(grid->coordinates[Y_COORDINATE][cell]) > GREATEST_LATITUDE_IN_RADIANS)
      return true;
  return fail(ctx,
              "%s: %s has no units and could be in radians; set Ensemble/Model, or %s and the same for the longitude",
              latitude->path, latitude->name, variable_key(ctx, latitude->name, "Units"));
}

bool read_positions(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                    struct grid *grid) {
  bool is_plane = grid->axes == 1 || ensemble->config->localization.geometry == CARTESIAN;
  const struct array *pole = is_plane ? NULL : find_rotated_pole(ctx, storage);
  if (!choose_geometry(ctx, ensemble, storage, pole != NULL, grid)) return false;

  /* A line lies at y = 0. */
  if (grid->axes == 1) grid->coordinates[Y_COORDINATE] = allocate(ctx, 1, sizeof(double));
  for (int axis = 0; axis < grid->axes; axis++)
    if (!read_along(ctx, ensemble, storage, axis, grid)) return false;

  if (!check_degrees(ctx, ensemble, storage, grid)) return false;
  return !pole || unrotate(ctx, pole, grid);
}
