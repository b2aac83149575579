/* Tells pressures, heights and depths from level numbers, by their units and attributes or else by their values. */
#include "state/files/level_axis.h"

#include <math.h>
#include <string.h>

#include "state/files/axis.h"
#include "state/files/companion.h"
#include "state/files/conventions.h"
#include "state/model/parametric.h"
#include "support/units.h"

static bool is_called_depth(struct context *ctx, const struct array *array) {
  return strcasestr(array->name, "depth") || is_one_of(text_attribute(ctx, array, "standard_name"), "depth");
}

static bool is_called_height(struct context *ctx, const struct array *array) {
  return strcasestr(array->name, "height") || is_one_of(text_attribute(ctx, array, "standard_name"), "height|altitude");
}

/* Levels without units are in metres, unless they look like level numbers or like a sigma coordinate. */
static bool could_be_metres(struct context *ctx, const struct array *array, const double *values, int64_t count) {
  /* ICON calls the numbers of its levels a height. */
  if (is_one_of(text_attribute(ctx, array, "long_name"), "generalized_height|generalized height")) return false;
  if (is_called_depth(ctx, array)) return true;

  bool are_numbers = true;
  bool are_fractions = true;
  for (int64_t k = 0; k < count; k++) {
    are_numbers &= k == 0 || fabs(values[k] - values[k - 1]) == 1;
    are_fractions &= fabs(values[k]) <= 1;
  }
  if (is_called_height(ctx, array)) return !are_numbers || count == 1;
  return !are_numbers && !are_fractions;
}

static bool lie_below_zero(const double *values, int64_t count) {
  for (int64_t k = 0; k < count; k++)
    if (!(values[k] <= 0)) return false;
  return count > 1 || values[0] < 0;
}

static enum vertical what_it_measures(struct context *ctx, const struct array *array, const struct level_axis *axis,
                                      int64_t count) {
  const char *units = stated_units(axis->units);
  if (is_pressure(ctx, units)) return PRESSURE;
  if (!units && is_one_of(text_attribute(ctx, array, "standard_name"), "air_pressure")) return PRESSURE;

  bool is_a_length = units ? is_length(ctx, units) : could_be_metres(ctx, array, axis->values, count);
  if (!is_a_length) return ON_LEVELS;
  /* Some ocean models call their negative heights depths. */
  if (lie_below_zero(axis->values, count)) return HEIGHT;
  return is_one_of(text_attribute(ctx, array, "positive"), "down") || is_called_depth(ctx, array) ? DEPTH : HEIGHT;
}

/* The axis itself is asked first, and then the coordinates that the variable lists, from the last. */
static void find_formula_terms(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                               struct level_axis *axis) {
  struct names names = listed_coordinates(ctx, storage->array);
  if (axis->name) add_name(ctx, &names, axis->name);

  for (int64_t n = names.count - 1; n >= 0 && !axis->formula_terms; n--) {
    struct companion candidate = find_companion(ctx, &ensemble->grid_files, storage, names.items[n]);
    if (!candidate.array || !fit_companion(storage, BY_LENGTH, 0, &candidate)) continue;
    if (!lies_along_levels(storage, &candidate)) continue;

    const char *standard_name = text_attribute(ctx, candidate.array, "standard_name");
    if (parametric_kind(standard_name) == ON_LEVELS) continue;
    axis->standard_name = standard_name;
    axis->formula_terms = text_attribute(ctx, candidate.array, "formula_terms");
  }
  release((void *)names.items);
}

bool read_level_axis(struct context *ctx, const struct ensemble *ensemble, struct variable *variable) {
  const struct companion *coordinate = &variable->storage->coordinates[LEVEL_COORDINATE];
  struct level_axis *axis = &variable->axis;
  if (coordinate->array) {
    *axis = (struct level_axis){.name = coordinate->array->name, .units = units_of(ctx, ensemble, coordinate->array)};
    if (!read_coordinate(ctx, variable->storage, coordinate, coordinate->array, &axis->values)) return false;
    axis->measures = what_it_measures(ctx, coordinate->array, axis, variable->level_count);
    axis->positive = text_attribute(ctx, coordinate->array, "positive");
    axis->is_level_number = is_one_of(text_attribute(ctx, coordinate->array, "standard_name"), "model_level_number");
  }
  find_formula_terms(ctx, ensemble, variable->storage, axis);
  return true;
}
