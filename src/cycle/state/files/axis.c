#include "state/files/axis.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "state/files/coordinates.h"
#include "state/model/vertical.h"
#include "support/units.h"

int64_t coordinate_length(const struct storage *storage, const struct companion *coordinate) {
  int64_t count = 1;
  for (int d = 0; d < coordinate->array->rank; d++)
    if (is_spatial(storage, coordinate->along[d])) count *= (int64_t)coordinate->array->lengths[d];
  return count;
}

/* As the array stores them. */
static bool read_for_member(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                            const struct array *array, size_t member, double *values) {
  size_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];
  companion_start(storage, coordinate, member, start);
  for (int d = 0; d < array->rank; d++) count[d] = is_spatial(storage, coordinate->along[d]) ? array->lengths[d] : 1;
  return read_values(ctx, array, start, count, values);
}

static int own_dimension(const struct companion *coordinate, int dimension) {
  for (int d = 0; d < coordinate->array->rank && dimension >= 0; d++)
    if (coordinate->along[d] == dimension) return d;
  return -1;
}

/* Members may store a coordinate in single or double precision. */
static bool compare_values(struct context *ctx, const struct array *array, const double *values, const char *where,
                           const double *expected, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (fabs(values[i] - expected[i]) > 2 * FLT_EPSILON * fabs(expected[i]) + 1e-12 ||
        isnan(values[i]) != isnan(expected[i]))
      return fail(ctx, "%s: %s is %.9g at index %lld, but %.9g in %s; all members need the same grid", array->path,
                  array->name, values[i], (long long)i, expected[i], where);
  return true;
}

/* From the order of the coordinate's own dimensions into that of the variable's. */
static void reorder(const struct companion *coordinate, int64_t count, const double *stored, double *values) {
  int64_t lengths[3] = {1, 1, 1}, strides[3] = {0};
  for (int s = 0; s < coordinate->span_count; s++) {
    int own = own_dimension(coordinate, coordinate->spans[s]);
    lengths[s] = (int64_t)coordinate->array->lengths[own], strides[s] = 1;
    for (int other = 0; other < coordinate->span_count; other++) {
      int later = own_dimension(coordinate, coordinate->spans[other]);
      if (later > own) strides[s] *= (int64_t)coordinate->array->lengths[later];
    }
  }
  for (int64_t i = 0; i < count; i++) {
    int64_t from = 0, rest = i;
    for (int s = LENGTH(lengths) - 1; s >= 0; s--) from += rest % lengths[s] * strides[s], rest /= lengths[s];
    values[i] = stored[from];
  }
}

bool read_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                     const struct array *array, double **values) {
  int64_t count = coordinate_length(storage, coordinate);
  double *stored = allocate(ctx, count, sizeof *stored), *other = allocate(ctx, count, sizeof *other);
  if (!read_for_member(ctx, storage, coordinate, array, 0, stored)) return false;
  int members = own_dimension(coordinate, storage->layout.place[MEMBER]);
  for (size_t member = 1; members >= 0 && member < array->lengths[members]; member++)
    if (!read_for_member(ctx, storage, coordinate, array, member, other) ||
        !compare_values(ctx, array, other, "its first member", stored, count))
      return false;
  reorder(coordinate, count, stored, *values = other);
  release(stored);
  return true;
}

bool compare_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                        const struct dataset *first, const struct storage *there, const struct dataset *other,
                        bool required) {
  const char *name = coordinate->array->name;
  struct companion ours = *coordinate, theirs = *coordinate;
  ours.array = find_array(first, name), theirs.array = find_array(other, name);
  if (!theirs.array)
    return !required || fail(ctx, "%s lacks the coordinate %s, which %s has", other->path, name, first->path);
  if (!ours.array || (!same_shape(ours.array, theirs.array) &&
                      (!fit_companion(there, 0, 0, &theirs) || theirs.span_count != ours.span_count ||
                       memcmp(theirs.spans, ours.spans, sizeof ours.spans) != 0 ||
                       coordinate_length(storage, &theirs) != coordinate_length(storage, &ours))))
    return fail(ctx, "%s: the coordinate %s%s is not as in %s", other->path, name, shape_text(ctx, theirs.array),
                first->path);
  double *expected = NULL, *values = NULL;
  bool same = read_coordinate(ctx, storage, &ours, ours.array, &expected) &&
              read_coordinate(ctx, there, &theirs, theirs.array, &values) &&
              compare_values(ctx, theirs.array, values, first->path, expected, coordinate_length(storage, &ours));
  release(expected);
  release(values);
  return same;
}

/* ---- Levels ---- */

/* Levels without units are in metres, unless they look like numbers or like a sigma coordinate. ICON calls the numbers
 * of its levels a height. */
static bool could_be_metres(struct context *ctx, const struct array *array, const double *values, int64_t count) {
  const char *standard_name = text_attribute(ctx, array, "standard_name");
  if (is_one_of(text_attribute(ctx, array, "long_name"), "generalized_height|generalized height")) return false;
  if (strcasestr(array->name, "depth") || is_one_of(standard_name, "depth")) return true;

  bool numbered = true, small = true;
  for (int64_t k = 0; k < count; k++) {
    numbered &= k == 0 || fabs(values[k] - values[k - 1]) == 1;
    small &= fabs(values[k]) <= 1;
  }
  if (strcasestr(array->name, "height") || is_one_of(standard_name, "height|altitude")) return !numbered || count == 1;
  return !numbered && !small;
}

static enum vertical what_it_measures(struct context *ctx, const struct array *array, const struct level_axis *axis,
                                      int64_t count) {
  const char *units = stated_units(axis->units), *standard_name = text_attribute(ctx, array, "standard_name");
  if (is_pressure(ctx, units) || (!units && is_one_of(standard_name, "air_pressure"))) return PRESSURE;
  if (units ? !is_length(ctx, units) : !could_be_metres(ctx, array, axis->values, count)) return ON_LEVELS;
  const char *positive = text_attribute(ctx, array, "positive");
  bool negative = true;
  for (int64_t k = 0; k < count; k++) negative &= axis->values[k] <= 0;
  if (negative && (count > 1 || axis->values[0] < 0)) return HEIGHT;
  return is_one_of(positive, "down") || strcasestr(array->name, "depth") || is_one_of(standard_name, "depth") ? DEPTH
                                                                                                              : HEIGHT;
}

static void find_formula_terms(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                               struct level_axis *axis) {
  struct names names = split(ctx, text_attribute(ctx, storage->array, "coordinates"), " ,");
  if (axis->name) add_name(ctx, &names, axis->name);
  for (int64_t n = names.count - 1; n >= 0 && !axis->formula_terms; n--) {
    struct companion candidate = look_up(ctx, ensemble, storage, names.items[n]);
    if (!candidate.array || !fit_companion(storage, BY_LENGTH, 0, &candidate) ||
        !lies_along_levels(storage, &candidate) ||
        parametric_kind(text_attribute(ctx, candidate.array, "standard_name")) == ON_LEVELS)
      continue;
    axis->standard_name = text_attribute(ctx, candidate.array, "standard_name");
    axis->formula_terms = text_attribute(ctx, candidate.array, "formula_terms");
  }
}

bool read_axis(struct context *ctx, const struct ensemble *ensemble, struct variable *variable) {
  const struct companion *z = &variable->storage->coordinates[2];
  struct level_axis *axis = &variable->axis;
  if (z->array) {
    *axis = (struct level_axis){z->array->name, units_of(ctx, ensemble, z->array)};
    if (!read_coordinate(ctx, variable->storage, z, z->array, &axis->values)) return false;
    axis->measures = what_it_measures(ctx, z->array, axis, variable->level_count);
  }
  find_formula_terms(ctx, ensemble, variable->storage, axis);
  return true;
}
