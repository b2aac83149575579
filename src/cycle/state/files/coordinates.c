/* Takes a variable's coordinates from the settings, searches for those that they leave open, and so tells its rows, its
 * columns and its levels apart. */
#include "state/files/coordinates.h"

#include <string.h>

#include "state/files/companion.h"
#include "state/files/mesh.h"
#include "state/files/search.h"

/* ---- By the settings ---- */

static const struct reference *general_setting(const struct ensemble *ensemble) {
  return &ensemble->config->ensemble.coordinates;
}

/* The variable's own `Coordinates`, or else the ensemble's. */
static const struct reference *setting_for(const struct ensemble *ensemble, const struct storage *storage) {
  const struct reference *own = &config_of_variable(ensemble->config, storage->array->name)->coordinates;
  return own->texts.count ? own : general_setting(ensemble);
}

static bool fit_named(const struct storage *storage, int axis, bool is_staggered, struct companion *named) {
  if (is_staggered) return fit_companion(storage, STAGGERED, 0, named) && named->span_count == 2;

  int matching = named->in_grid_file ? BY_ORDER | BY_LENGTH : BY_ORDER;
  if (!fit_companion(storage, matching, 0, named) || named->span_count > MAX_SPANS) return false;
  return axis == LEVEL_COORDINATE ? lies_along_levels(storage, named) : named->span_count > 0;
}

/* What the user names must be in the files. `misfit` is the last array that is there, or NULL. */
static bool excuse_misfit(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                          const struct reference *setting, int axis, const struct array *misfit) {
  const struct array *array = storage->array;
  if (!misfit)
    return fail(ctx, "%s: there is no variable %s in %s or in an Ensemble/Grid File", setting->key,
                setting->texts.items[axis], array->path);

  /* The ensemble's coordinates need not fit every variable, but a whole field is never meant as an axis of levels. */
  bool is_level = axis == LEVEL_COORDINATE;
  bool is_field_of_levels = is_level && storage->layout.place[LEVEL] >= 0 && misfit->rank > 2;
  if (setting == general_setting(ensemble) && !is_field_of_levels) return true;

  const char *advice = "; define a level that varies between columns as pressure, height or depth under Derived";
  return fail(ctx, "%s: %s%s does not fit %s%s%s", setting->key, misfit->name, shape_text(ctx, misfit), array->name,
              shape_text(ctx, array), is_level ? advice : "");
}

/* Takes the first of a setting's names for an axis that fits. */
static bool take_named(struct context *ctx, const struct ensemble *ensemble, struct storage *storage,
                       const struct reference *setting, int axis, bool is_staggered) {
  struct names names = setting->texts;
  if (names.count > COORDINATES)
    return fail(ctx, "%s has %d names; it takes x, y and perhaps the level", setting->key, (int)names.count);
  if (axis >= names.count) return true;

  struct names choices = split(ctx, names.items[axis], "|");
  const struct array *misfit = NULL;
  for (int64_t c = 0; c < choices.count; c++) {
    struct companion named = find_companion(ctx, &ensemble->grid_files, storage, choices.items[c]);
    if (!named.array) continue;
    if (fit_named(storage, axis, is_staggered, &named)) {
      storage->coordinates[axis] = named;
      return true;
    }
    misfit = named.array;
  }
  return setting->is_preset || is_staggered || excuse_misfit(ctx, ensemble, storage, setting, axis, misfit);
}

/* Whether the coordinates that have been found place the variable: on a line, or by two that go together. */
static bool is_located(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage) {
  const struct companion *x = &storage->coordinates[X_COORDINATE];
  const struct companion *y = &storage->coordinates[Y_COORDINATE];
  if (!x->array) return false;
  if (!y->array) {
    int dimensions[MAX_DIMENSIONS];
    bool is_line = x->span_count == 1 && list_long_dimensions(storage, dimensions) == 1;
    return is_line && meaning_of(ctx, ensemble, x->array) != LONGITUDE;
  }
  return x->span_count == y->span_count && (x->span_count == 1 || memcmp(x->spans, y->spans, sizeof x->spans) == 0);
}

static bool take_both(struct context *ctx, const struct ensemble *ensemble, struct storage *storage,
                      const struct reference *setting, bool is_staggered) {
  if (is_located(ctx, ensemble, storage)) return true;
  return take_named(ctx, ensemble, storage, setting, X_COORDINATE, is_staggered) &&
         take_named(ctx, ensemble, storage, setting, Y_COORDINATE, is_staggered);
}

static bool take_from_settings(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  const struct reference *own = setting_for(ensemble, storage);
  if (!take_both(ctx, ensemble, storage, own, false)) return false;
  if (is_located(ctx, ensemble, storage)) return true;

  /* A variable with coordinates of its own lies elsewhere than the general ones, even if these fit its shape. */
  if (!take_both(ctx, ensemble, storage, general_setting(ensemble), false)) return false;
  if (is_located(ctx, ensemble, storage))
    return fail(ctx, "%s: %s lies at %s, which are not in it or in an Ensemble/Grid File", storage->array->path,
                storage->array->name, list_names(ctx, own->texts));

  /* If its shape differs from theirs by one, it lies between the cells that they place. */
  return take_both(ctx, ensemble, storage, general_setting(ensemble), true);
}

/* ---- The horizontal ---- */

static bool search_both(struct context *ctx, struct ensemble *ensemble, struct storage *storage, bool on_plane) {
  if (is_located(ctx, ensemble, storage)) return true;
  struct companion *x = &storage->coordinates[X_COORDINATE];
  struct companion *y = &storage->coordinates[Y_COORDINATE];
  if (!search_coordinate(ctx, ensemble, storage, on_plane ? PLANE_X : LONGITUDE, x)) return false;
  if (!search_coordinate(ctx, ensemble, storage, on_plane ? PLANE_Y : LATITUDE, y)) return false;
  if (!on_plane && is_located(ctx, ensemble, storage)) prefer_grid_file(ctx, ensemble, storage);
  return true;
}

static void assign_horizontal_roles(struct storage *storage) {
  const struct companion *x = &storage->coordinates[X_COORDINATE];
  const struct companion *y = &storage->coordinates[Y_COORDINATE];
  bool has_faces = x->span_count == MAX_SPANS;
  if (has_faces) storage->face = x->spans[0];

  int first = x->spans[has_faces ? 1 : 0];
  int second = y->array ? y->spans[y->span_count - 1] : first;
  storage->layout.place[COLUMN] = (int)larger(first, second);
  storage->layout.place[ROW] = first == second ? -1 : (int)smaller(first, second);
}

bool find_horizontal_coordinates(struct context *ctx, struct ensemble *ensemble, struct storage *storage) {
  bool prefers_plane = ensemble->config->localization.geometry == CARTESIAN;
  if (!take_from_settings(ctx, ensemble, storage)) return false;
  if (!search_both(ctx, ensemble, storage, prefers_plane)) return false;
  if (!search_both(ctx, ensemble, storage, !prefers_plane)) return false;

  const struct array *array = storage->array;
  if (!is_located(ctx, ensemble, storage) && !lies_on_polygons(ctx, ensemble, storage))
    return fail(ctx,
                "%s: found no longitude and latitude, or x and y, along the dimensions of %s%s; name them in "
                "Ensemble/Coordinates or %s, with an Ensemble/Grid File if they are in another file",
                array->path, array->name, shape_text(ctx, array), variable_key(ctx, array->name, "Coordinates"));
  assign_horizontal_roles(storage);
  return true;
}

/* ---- The levels ---- */

/* The dimension that had the levels, if any, becomes a further one. */
static void assign_levels(struct storage *storage, int dimension) {
  int *level = &storage->layout.place[LEVEL];
  if (*level >= 0) storage->further = (storage->further | 1u << *level) & ~(1u << dimension);
  *level = dimension;
}

/* Of several dimensions that are left, the levels are along the one with a vertical coordinate, or else the last. */
bool find_levels(struct context *ctx, struct ensemble *ensemble, struct storage *storage) {
  for (int d = 0; d < storage->array->rank; d++) {
    bool is_left = is_spatial(storage, d) && role_of(&storage->layout, d) == ROLES && d != storage->face;
    if (!is_left || storage->array->lengths[d] == 1) continue;
    if (counts_steps(ensemble, storage->array, d))
      storage->further |= 1u << d;
    else
      assign_levels(storage, d);
  }

  struct companion *z = &storage->coordinates[LEVEL_COORDINATE];
  if (!take_named(ctx, ensemble, storage, setting_for(ensemble, storage), LEVEL_COORDINATE, false)) return false;
  /* Where several coordinates could serve, none does. Whatever needs one then asks for its name. */
  if (!z->array && !search_coordinate(ctx, ensemble, storage, VERTICAL, z)) *z = (struct companion){0};
  if (z->span_count > 0) assign_levels(storage, z->spans[0]);
  return true;
}
