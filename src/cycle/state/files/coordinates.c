#include "state/files/coordinates.h"

#include <string.h>

#include "grid/stencil.h"
#include "state/files/axis.h"
#include "state/files/members.h"
#include "state/files/mesh.h"
#include "support/paths.h"
#include "support/units.h"

enum meaning meaning_of(struct context *ctx, const struct ensemble *ensemble, const struct array *array) {
  const char *name = last_part(ctx, array->name), *units = units_of(ctx, ensemble, array);
  const char *standard = text_attribute(ctx, array, "standard_name"), *axis = text_attribute(ctx, array, "axis");
  if (is_one_of(standard, "grid_longitude|projection_x_coordinate")) return PLANE_X;
  if (is_one_of(standard, "grid_latitude|projection_y_coordinate")) return PLANE_Y;
  if (is_one_of(units, "degrees_east|degree_east|degrees_E|degree_E|degreesE|degreeE") ||
      is_one_of(standard, "longitude") || is_one_of(name, "lon|lons|longitude|nav_lon|lonCell|lonEdge|lonVertex"))
    return LONGITUDE;
  if (is_one_of(units, "degrees_north|degree_north|degrees_N|degree_N|degreesN|degreeN") ||
      is_one_of(standard, "latitude") || is_one_of(name, "lat|lats|latitude|nav_lat|latCell|latEdge|latVertex"))
    return LATITUDE;
  if (is_one_of(axis, "X") || (!axis && is_one_of(name, "x"))) return PLANE_X;
  if (is_one_of(axis, "Y") || (!axis && is_one_of(name, "y"))) return PLANE_Y;
  if (is_one_of(axis, "Z") || text_attribute(ctx, array, "positive") ||
      is_one_of(standard, "air_pressure|depth|height|altitude") ||
      is_one_of(name, "z|lev|level|plev|pressure|depth|height|nav_lev"))
    return VERTICAL;
  return NO_MEANING;
}

struct companion look_up(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                         const char *name) {
  const struct array *beside = find_beside(ctx, storage->array, name);
  return (struct companion){beside ? beside : find_for_tile(&ensemble->grid_files, storage, 0, name), !beside};
}

static bool fit(const struct storage *storage, bool named, struct companion *coordinate) {
  int matching = (coordinate->in_grid_file ? BY_LENGTH : 0) | (named || coordinate->in_grid_file ? BY_ORDER : 0);
  return coordinate->array && fit_companion(storage, matching, 0, coordinate) && coordinate->span_count <= 3;
}

bool lies_along_levels(const struct storage *storage, const struct companion *coordinate) {
  int level = storage->layout.place[LEVEL], span = coordinate->spans[0];
  if (coordinate->span_count != 1) return false;
  if (level >= 0) return span == level || storage->further >> span & 1;
  return role_of(&storage->layout, span) == ROLES && span != storage->face && !(storage->further >> span & 1);
}

/* ---- By their attributes ---- */

enum source { OWN_DIMENSIONS, ATTRIBUTE, ANYWHERE, GRID_FILES };

static struct names candidates(struct context *ctx, const struct ensemble *ensemble, const struct array *array,
                               enum source source) {
  struct names names = {0}, found = source == ANYWHERE ? array_names(ctx, array->dataset, "") : (struct names){0};
  for (int d = 0; source == OWN_DIMENSIONS && d < array->rank; d++) add_name(ctx, &found, array->dimensions[d]);
  for (int64_t f = -1; f < (source >= ANYWHERE ? ensemble->grid_files.count : 0); f++) {
    if (source == ATTRIBUTE) names = split(ctx, text_attribute(ctx, array, "coordinates"), " ,");
    if (f >= 0) names = array_names(ctx, ensemble->grid_files.items[f].dataset, "");
    for (int64_t i = 0; i < names.count; i++)
      if (find_name(found, names.items[i]) < 0) add_name(ctx, &found, names.items[i]);
  }
  return found;
}

static bool qualifies(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                      const struct companion *coordinate, enum meaning meaning, enum source source) {
  if (coordinate->array == storage->array) return false;
  if (source == GRID_FILES && (!coordinate->in_grid_file || coordinate->span_count != 2)) return false;
  if (meaning != VERTICAL) return coordinate->span_count > 0 && meaning_of(ctx, ensemble, coordinate->array) == meaning;
  bool has_levels = storage->layout.place[LEVEL] >= 0;
  if (has_levels && source == OWN_DIMENSIONS && !storage->further) return lies_along_levels(storage, coordinate);
  /* One pressure level, selected from many, is left as a scalar. A scalar height, such as 2 m, is no level. */
  bool scalar = !has_levels && source == ATTRIBUTE && coordinate->span_count == 0;
  if (!scalar && !lies_along_levels(storage, coordinate)) return false;
  return (!scalar && meaning_of(ctx, ensemble, coordinate->array) == VERTICAL) ||
         is_pressure(ctx, units_of(ctx, ensemble, coordinate->array));
}

/* Leaves `found` without an array if there is none; fails if there are several. */
static bool search_in(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                      enum meaning meaning, enum source source, struct companion *found) {
  struct names names = candidates(ctx, ensemble, storage->array, source);
  *found = (struct companion){0};
  for (int64_t i = 0; i < names.count; i++) {
    struct companion candidate = look_up(ctx, ensemble, storage, names.items[i]);
    if (!fit(storage, false, &candidate) || !qualifies(ctx, ensemble, storage, &candidate, meaning, source)) continue;
    if (found->array && found->span_count == candidate.span_count)
      return fail(ctx, "%s: both %s and %s could locate %s; name its coordinates in Ensemble/Coordinates",
                  storage->array->path, found->array->name, candidate.array->name, storage->array->name);
    if (candidate.span_count >= found->span_count) *found = candidate;
  }
  release(names.items);
  return true;
}

static bool search(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                   enum meaning meaning, struct companion *found) {
  /* The attribute outranks the dimensions where these hold only nominal longitudes, as on a tripolar grid. */
  static const enum source horizontal[] = {ATTRIBUTE, OWN_DIMENSIONS, ANYWHERE};
  *found = (struct companion){0};
  for (int s = 0; s < LENGTH(horizontal) && !found->array; s++)
    if (!search_in(ctx, ensemble, storage, meaning, meaning == VERTICAL ? (enum source)s : horizontal[s], found))
      return false;
  return true;
}

/* Whether 2-D coordinates differ from an axis by more than its greatest step, somewhere. */
static bool departs_from_axis(struct context *ctx, const struct storage *storage, const struct companion *axis,
                              const struct companion *whole, double period) {
  double *along, *values, step = 0;
  if (!read_coordinate(ctx, storage, axis, axis->array, &along) ||
      !read_coordinate(ctx, storage, whole, whole->array, &values))
    return false;
  int64_t length = coordinate_length(storage, axis), count = coordinate_length(storage, whole), cell = 0;
  for (int64_t i = 1; i < length; i++) step = fmax(step, fabs(remainder(along[i] - along[i - 1], period)));
  bool along_rows = axis->spans[0] == whole->spans[0];
  while (cell < count &&
         !(fabs(remainder(values[cell] - along[along_rows ? cell / (count / length) : cell % length], period)) > step))
    cell++;
  release(values);
  return cell < count;
}

/* A model may give its axes nominal longitudes and latitudes, and keep the true ones in a grid file. */
static void prefer_grid_file(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  struct companion *axes = storage->coordinates, whole[2];
  if (!ensemble->grid_files.count || axes[0].span_count != 1 || axes[0].spans[0] == axes[1].spans[0] ||
      !search_in(ctx, ensemble, storage, LONGITUDE, GRID_FILES, &whole[0]) || !whole[0].array ||
      !search_in(ctx, ensemble, storage, LATITUDE, GRID_FILES, &whole[1]) || !whole[1].array)
    return;
  for (int axis = 0; axis < 2; axis++)
    if (whole[axis].spans[0] != smaller(axes[0].spans[0], axes[1].spans[0]) ||
        whole[axis].spans[1] != larger(axes[0].spans[0], axes[1].spans[0]))
      return;
  if (departs_from_axis(ctx, storage, &axes[0], &whole[0], 360) ||
      departs_from_axis(ctx, storage, &axes[1], &whole[1], 1000))
    memcpy(axes, whole, sizeof whole);
}

/* ---- By the settings ---- */

/* The first of a setting's names for an axis that fits. Those of a preset, and those under Ensemble, need not. */
static bool take_named(struct context *ctx, const struct ensemble *ensemble, struct storage *storage,
                       const struct reference *setting, int axis, int matching) {
  const char *key = setting->key;
  struct names names = setting->texts;
  if (names.count > 3) return fail(ctx, "%s has %d names; it takes x, y and perhaps the level", key, (int)names.count);
  if (axis >= names.count) return true;
  struct names choices = split(ctx, names.items[axis], "|");
  const struct array *misfit = NULL;
  for (int64_t c = 0; c < choices.count; c++) {
    struct companion named = look_up(ctx, ensemble, storage, choices.items[c]);
    if (!named.array) continue;
    misfit = named.array;
    if (!(matching == STAGGERED ? fit_companion(storage, STAGGERED, 0, &named) && named.span_count == 2
                                : fit(storage, true, &named)) ||
        !(axis < 2 ? named.span_count > 0 : lies_along_levels(storage, &named)))
      continue;
    storage->coordinates[axis] = named;
    return true;
  }
  if (setting->is_preset || matching == STAGGERED) return true;
  if (!misfit)
    return fail(ctx, "%s: there is no variable %s in %s or in an Ensemble/Grid File", key, names.items[axis],
                storage->array->path);
  if (setting == &ensemble->config->ensemble.coordinates &&
      !(axis == 2 && storage->layout.place[LEVEL] >= 0 && misfit->rank > 2))
    return true;
  return fail(
      ctx, "%s: %s%s does not fit %s%s%s", key, misfit->name, shape_text(ctx, misfit), storage->array->name,
      shape_text(ctx, storage->array),
      axis == 2 ? "; define a level that varies between columns as pressure, height or depth under Derived" : "");
}

static int spatial_rank(const struct storage *storage) {
  int rank = 0;
  for (int d = 0; d < storage->array->rank; d++) rank += is_spatial(storage, d) && storage->array->lengths[d] > 1;
  return rank;
}

static bool is_located(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage) {
  const struct companion *x = &storage->coordinates[0], *y = x + 1;
  if (!x->array) return false;
  if (!y->array)
    return x->span_count == 1 && spatial_rank(storage) == 1 && meaning_of(ctx, ensemble, x->array) != LONGITUDE;
  return x->span_count == y->span_count && (x->span_count == 1 || memcmp(x->spans, y->spans, sizeof x->spans) == 0);
}

static bool take_both(struct context *ctx, const struct ensemble *ensemble, struct storage *storage,
                      const struct reference *setting, int matching) {
  return is_located(ctx, ensemble, storage) || (take_named(ctx, ensemble, storage, setting, 0, matching) &&
                                                take_named(ctx, ensemble, storage, setting, 1, matching));
}

static const struct reference *setting_for(const struct ensemble *ensemble, const struct storage *storage) {
  const struct reference *own = &config_of_variable(ensemble->config, storage->array->name)->coordinates;
  return own->texts.count ? own : &ensemble->config->ensemble.coordinates;
}

/* A variable may also lie between the cells that the general coordinates place. */
static bool take_from_settings(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  const struct reference *own = setting_for(ensemble, storage);
  const struct reference *general = &ensemble->config->ensemble.coordinates;
  if (!take_both(ctx, ensemble, storage, own, 0)) return false;
  if (is_located(ctx, ensemble, storage)) return true;
  if (!take_both(ctx, ensemble, storage, general, 0)) return false;
  if (is_located(ctx, ensemble, storage))
    return fail(ctx, "%s: %s lies at %s, which are not in it or in an Ensemble/Grid File", storage->array->path,
                storage->array->name, list_names(ctx, own->texts));
  return take_both(ctx, ensemble, storage, general, STAGGERED);
}

bool find_horizontal_coordinates(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  struct companion *x = &storage->coordinates[0], *y = x + 1;
  if (!take_from_settings(ctx, ensemble, storage)) return false;
  bool plane_first = ensemble->config->localization.geometry == CARTESIAN;
  for (int attempt = 0; attempt < 2 && !is_located(ctx, ensemble, storage); attempt++) {
    bool plane = plane_first == (attempt == 0);
    if (!search(ctx, ensemble, storage, plane ? PLANE_X : LONGITUDE, x) ||
        !search(ctx, ensemble, storage, plane ? PLANE_Y : LATITUDE, y))
      return false;
    if (!plane && is_located(ctx, ensemble, storage)) prefer_grid_file(ctx, ensemble, storage);
  }
  if (!is_located(ctx, ensemble, storage) && !lies_on_polygons(ctx, ensemble, storage))
    return fail(ctx,
                "%s: found no longitude and latitude, or x and y, along the dimensions of %s%s; name them in "
                "Ensemble/Coordinates or %s, with an Ensemble/Grid File if they are in another file",
                storage->array->path, storage->array->name, shape_text(ctx, storage->array),
                variable_key(ctx, storage->array->name, "Coordinates"));
  if (x->span_count == 3) storage->face = x->spans[0];
  int first = x->spans[x->span_count == 3], second = y->array ? y->spans[y->span_count - 1] : first;
  storage->layout.place[COLUMN] = (int)larger(first, second);
  storage->layout.place[ROW] = first == second ? -1 : (int)smaller(first, second);
  return true;
}

bool counts_steps(struct context *ctx, const struct ensemble *ensemble, const struct array *array, int dimension) {
  const char *names = ensemble->config->ensemble.time_level_dimension;
  (void)ctx;
  return names && is_one_of(array->dimensions[dimension], names);
}

/* Of several dimensions that are left, the levels are those with a vertical coordinate, or else the last. */
bool find_levels(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  int *level = &storage->layout.place[LEVEL];
  for (int d = 0; d < storage->array->rank; d++) {
    if (!is_spatial(storage, d) || role_of(&storage->layout, d) < ROLES || d == storage->face ||
        storage->array->lengths[d] == 1)
      continue;
    if (counts_steps(ctx, ensemble, storage->array, d)) {
      storage->further |= 1u << d;
      continue;
    }
    if (*level >= 0) storage->further |= 1u << *level;
    *level = d;
  }
  struct companion *z = &storage->coordinates[2];
  if (!take_named(ctx, ensemble, storage, setting_for(ensemble, storage), 2, 0)) return false;
  /* Where several coordinates could serve, none does. Whatever needs one then asks for its name. */
  if (!z->array && !search(ctx, ensemble, storage, VERTICAL, z)) *z = (struct companion){0};
  if (z->span_count && *level >= 0) storage->further = (storage->further | 1u << *level) & ~(1u << z->spans[0]);
  if (z->span_count) *level = z->spans[0];
  return true;
}
