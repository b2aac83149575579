/* A variable's dimensions, grid and levels, from the first file that holds it. */
#include <math.h>
#include <string.h>

#include "command/ensemble/coordinates.h"
#include "command/support/encoding.h"
#include "command/support/ranks.h"
#include "command/support/units.h"

static const char *dimension_attribute(const struct array *array, int dimension, const char *name) {
  struct array coordinate;
  return find_beside(array, array->dimensions[dimension], &coordinate) ? text_attribute(&coordinate, name) : NULL;
}

static bool counts_members(const struct array *array, int d) {
  return is_one_of(array->dimensions[d],
                   "number|realization|realisation|member|members|member_id|mem|ens|nens|ensemble|ensemble_member") ||
         is_one_of(dimension_attribute(array, d, "standard_name"), "realization") ||
         is_one_of(dimension_attribute(array, d, "axis"), "E");
}

static bool counts_times(const struct array *array, int d) {
  const char *units = dimension_attribute(array, d, "units");
  return strcasestr(array->dimensions[d], "time") || is_one_of(array->dimensions[d], "t|step|record|date") ||
         (units && strstr(units, " since ")) || is_one_of(dimension_attribute(array, d, "axis"), "T") ||
         is_one_of(dimension_attribute(array, d, "standard_name"), "time|forecast_period");
}

static bool find_member_dimension(const kairos_parameters *settings, struct variable *variable) {
  const struct array *array = &variable->array;
  const char *named = setting_text(settings, "Ensemble/Member Dimension");
  int *member = &variable->layout.place[MEMBER];
  if (named)
    return (*member = find_dimension(array, named)) >= 0 ||
           fail("Ensemble/Member Dimension: %s%s in %s has no dimension %s", array->name, shape_text(array),
                array->path, named);
  for (int d = 0; d < array->rank; d++) {
    if (!counts_members(array, d)) continue;
    if (*member >= 0)
      return fail("%s: either %s or %s could count the members of %s; set Ensemble/Member Dimension", array->path,
                  array->dimensions[*member], array->dimensions[d], array->name);
    *member = d;
  }
  return true;
}

static bool choose_time(const kairos_parameters *settings, struct variable *variable) {
  const struct array *array = &variable->array;
  for (int d = 0; d < array->rank; d++) {
    if (d == variable->layout.place[MEMBER] || !counts_times(array, d)) continue;
    if (variable->time >= 0 && array->lengths[variable->time] > 1 && array->lengths[d] > 1)
      return fail("%s: %s%s has two time dimensions; if one counts members, set Ensemble/Member Dimension", array->path,
                  array->name, shape_text(array));
    if (variable->time < 0 || array->lengths[d] > 1) variable->time = d;
  }
  if (variable->time < 0) return true;
  double times = (double)array->lengths[variable->time];
  double index = setting_number(settings, "Ensemble/Time Index", times == 1 ? 0 : NAN);
  if (isnan(index))
    return fail(
        "%s: %s has %.0f times; choose one with Ensemble/Time Index, or set Ensemble/Member Dimension to %s if "
        "they are the members",
        array->path, array->name, times, array->dimensions[variable->time]);
  if (index >= times || index < -times)
    return fail("Ensemble/Time Index is %.0f, but %s in %s has %.0f times, counted from 0", index, array->name,
                array->path, times);
  variable->layout.fixed[variable->time] = (size_t)(index < 0 ? index + times : index);
  return true;
}

static int64_t extent(const struct variable *variable, enum role role) {
  int dimension = variable->layout.place[role];
  return dimension < 0 ? 1 : (int64_t)variable->array.lengths[dimension];
}

/* A compressed or sparse file of a few bytes can claim any size, so this comes before anything is read. */
static bool check_size(const struct variable *variable) {
  const struct array *array = &variable->array;
  double values = 1;
  for (int d = 0; d < array->rank; d++) values *= (double)array->lengths[d];
  if (values == 0) return fail("%s: %s%s is empty", array->path, array->name, shape_text(array));
  double cells = values > 1e18 ? values : (double)(extent(variable, ROW) * extent(variable, COLUMN));
  if (cells > MAX_CELLS || extent(variable, LEVEL) > MAX_LEVELS || extent(variable, MEMBER) > MAX_MEMBERS)
    return fail("%s: %s%s is beyond the limits of %d cells, %d levels and %d members", array->path, array->name,
                shape_text(array), MAX_CELLS, MAX_LEVELS, MAX_MEMBERS);
  double coordinates = variable->coordinates[0].span_count == 1 && variable->layout.place[ROW] >= 0 ? 0 : 64 * cells;
  return check_memory(coordinates, format("%s: the grid of %s%s", array->path, array->name, shape_text(array)));
}

static bool choose_geometry(const kairos_parameters *settings, const struct variable *variable, struct grid *grid) {
  const struct array *x = &variable->coordinates[0].array, *y = &variable->coordinates[1].array;
  const char *geometry = setting_text(settings, "Localization/Geometry");
  enum meaning of_x = meaning_of(x), of_y = y->name ? meaning_of(y) : PLANE_Y;
  if (of_x == LATITUDE || of_y == LONGITUDE)
    return fail("the Coordinates of %s must name the longitude first, then the latitude", variable->name);
  grid->geographic = of_x == LONGITUDE && of_y == LATITUDE;
  if (!geometry && !grid->geographic && (of_x != PLANE_X || of_y != PLANE_Y))
    return fail("%s does not say whether %s is a longitude or an x; set Localization/Geometry", x->path, x->name);
  grid->sphere = geometry ? same_text(geometry, "Sphere") : grid->geographic;
  if (grid->sphere && !y->name) return fail("%s: %s has no latitude, which a sphere needs", x->path, variable->name);
  struct names periods = setting_list(settings, "Localization/Periods");
  for (int axis = 0; axis < smaller(periods.count, grid->axes); axis++)
    parse_number(periods.items[axis], '.', &grid->periods[axis]);
  if (grid->sphere) memcpy(grid->periods, (double[2]){360, 0}, sizeof grid->periods);
  return true;
}

static bool read_axis(const struct variable *variable, int axis, struct grid *grid) {
  const struct coordinate *coordinate = &variable->coordinates[axis];
  if (!read_coordinate(variable, coordinate, &coordinate->array, &grid->coordinates[axis])) return false;
  grid->names[axis] = coordinate->array.name;
  grid->units[axis] = text_attribute(&coordinate->array, "units");
  grid->along[axis] = grid->kind == REGULAR && coordinate->spans[0] == variable->layout.place[COLUMN];
  if (!grid->sphere) return true;
  struct conversion length;
  if (grid->units[axis] && !strcasestr(grid->units[axis], "deg") && find_conversion(grid->units[axis], "m", &length))
    return fail("%s: %s is in %s, so it cannot lie on a sphere", coordinate->array.path, grid->names[axis],
                grid->units[axis]);
  int64_t count = coordinate_count(grid, axis);
  if (is_one_of(grid->units[axis], "rad|radian|radians"))
    for (int64_t i = 0; i < count; i++) grid->coordinates[axis][i] /= RADIANS_PER_DEGREE;
  grid->units[axis] = axis ? "degrees_north" : "degrees_east";
  return true;
}

/* Meshes are often stored in radians, and some models do not say so. */
static bool check_degrees(const kairos_parameters *settings, const struct variable *variable, const struct grid *grid) {
  const struct array *latitude = &variable->coordinates[1].array;
  if (!grid->sphere || grid->kind != UNSTRUCTURED || text_attribute(latitude, "units") ||
      setting_text(settings, "Localization/Geometry"))
    return true;
  for (int64_t cell = 0; cell < grid->cells; cell++)
    if (fabs(grid->coordinates[0][cell]) > 6.3 || fabs(grid->coordinates[1][cell]) > 1.571) return true;
  return fail(
      "%s: %s has no units and could be in radians; give it and the longitude a units attribute, or set "
      "Localization/Geometry to Sphere if they are in degrees",
      latitude->path, latitude->name);
}

static struct grid *shared_grid(struct ensemble *ensemble, struct grid *grid) {
  for (int64_t g = 0; g < ensemble->grid_count; g++)
    if (same_grid(ensemble->grids[g], grid)) {
      release(grid->coordinates[0]);
      release(grid->coordinates[1]);
      release(grid->tree.nodes);
      return ensemble->grids[g];
    }
  ensemble->grids = make_room(ensemble->grids, ensemble->grid_count, sizeof(struct grid *));
  return ensemble->grids[ensemble->grid_count++] = grid;
}

static bool make_grid(struct ensemble *ensemble, struct variable *variable) {
  const struct coordinate *x = &variable->coordinates[0], *y = x + 1;
  struct grid *grid = lasting(1, sizeof *grid);
  grid->axes = y->array.name ? 2 : 1;
  grid->kind = x->span_count == 2                              ? CURVILINEAR
               : grid->axes == 2 && x->spans[0] == y->spans[0] ? UNSTRUCTURED
                                                               : REGULAR;
  for (int i = 0; i < 2; i++) {
    int dimension = variable->layout.place[ROW + i];
    grid->dimensions[i] = dimension < 0 ? NULL : variable->array.dimensions[dimension];
    grid->shape[i] = extent(variable, ROW + i);
  }
  grid->cells = grid->shape[0] * grid->shape[1];
  if (grid->axes == 1) grid->coordinates[1] = lasting(1, sizeof(double));
  if (!choose_geometry(ensemble->settings, variable, grid) || !read_axis(variable, 0, grid) ||
      (grid->axes == 2 && !read_axis(variable, 1, grid)) || !check_degrees(ensemble->settings, variable, grid))
    return false;
  if (!complete_grid(grid)) return fail("%s: %s", x->array.path, failure_message());
  const struct grid *first = ensemble->grid_count ? ensemble->grids[0] : grid;
  if (first->sphere != grid->sphere || first->axes != grid->axes ||
      (first->units[0] && grid->units[0] && !same_text(first->units[0], grid->units[0])))
    return fail("%s: %s is located by %s, which is not of a kind with the %s of other variables; name its Coordinates",
                variable->array.path, variable->name, grid->names[0], first->names[0]);
  variable->grid = shared_grid(ensemble, grid);
  return true;
}

static bool read_levels(struct variable *variable) {
  const struct coordinate *z = &variable->coordinates[2];
  variable->level_count = extent(variable, LEVEL);
  if (!z->array.name) return true;
  variable->level_units = text_attribute(&z->array, "units");
  variable->pressure =
      is_pressure(variable->level_units) ||
      (!variable->level_units && is_one_of(text_attribute(&z->array, "standard_name"), "air_pressure"));
  variable->downward = is_one_of(text_attribute(&z->array, "positive"), "down") || strcasestr(z->array.name, "depth");
  return read_coordinate(variable, z, &z->array, &variable->levels);
}

bool describe_variable(struct ensemble *ensemble, const struct array *array, struct variable *variable) {
  variable->name = array->name;
  variable->array = *array;
  variable->units = text_attribute(array, "units");
  variable->layout = NO_LAYOUT;
  variable->time = -1;
  struct encoding encoding;
  if (!read_encoding(array, &encoding) || !find_member_dimension(ensemble->settings, variable) ||
      !choose_time(ensemble->settings, variable) || !find_horizontal_coordinates(ensemble, variable) ||
      !find_vertical_coordinate(ensemble, variable) || !check_size(variable))
    return false;
  if (array->type == NC_INT64 || array->type == NC_UINT64)
    return fail("%s: %s holds 64-bit integers, which cannot be analysed", array->path, array->name);
  variable->element = array->type == NC_FLOAT && !encoding.packed ? KAIROS_FLOAT : KAIROS_DOUBLE;
  variable->tiling = plan_stored_tiles(array, &variable->layout);
  return make_grid(ensemble, variable) && read_levels(variable);
}
