#include "command/ensemble/coordinates.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "command/support/encoding.h"
#include "command/support/paths.h"
#include "command/support/ranks.h"
#include "command/support/units.h"

enum meaning meaning_of(const struct array *array) {
  const char *name = last_part(array->name), *units = text_attribute(array, "units");
  const char *standard = text_attribute(array, "standard_name"), *axis = text_attribute(array, "axis");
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
  if (is_one_of(axis, "Z") || text_attribute(array, "positive") ||
      is_one_of(standard, "air_pressure|depth|height|altitude") ||
      is_one_of(name, "z|lev|level|plev|pressure|depth|height|nav_lev"))
    return VERTICAL;
  return NO_MEANING;
}

static bool is_spatial(const struct variable *variable, int dimension) {
  return dimension >= 0 && dimension != variable->layout.place[MEMBER] && dimension != variable->time;
}

/* The one spatial dimension of this length whose name the array's file does not know, or -1. */
static int dimension_of_length(const struct variable *variable, const struct array *array, size_t length) {
  int found = -1, id;
  for (int d = 0; d < variable->array.rank; d++) {
    if (!is_spatial(variable, d) || variable->array.lengths[d] != length ||
        nc_inq_dimid(array->group, variable->array.dimensions[d], &id) == NC_NOERR)
      continue;
    if (found >= 0) return -1;
    found = d;
  }
  return found;
}

bool match_dimensions(const struct variable *variable, const struct array *array, bool by_length, int spare,
                      int along[MAX_DIMENSIONS]) {
  unsigned taken = 0;
  for (int d = 0; d < array->rank; d++) {
    size_t length = array->lengths[d];
    int match = find_dimension(&variable->array, array->dimensions[d]);
    if (length == 1 && !is_spatial(variable, match))
      match = -1;
    else if (match < 0 && by_length)
      match = dimension_of_length(variable, array, length);
    along[d] = match;
    if (match < 0 && length != 1 && spare-- <= 0) return false;
    if (match < 0) continue;
    if (variable->array.lengths[match] != length || taken >> match & 1) return false;
    taken |= 1u << match;
  }
  return true;
}

static bool fit(const struct variable *variable, struct coordinate *coordinate) {
  if (!match_dimensions(variable, &coordinate->array, coordinate->in_grid_file, 0, coordinate->along)) return false;
  coordinate->span_count = 0;
  for (int d = 0; d < variable->array.rank; d++)
    for (int own = 0; own < coordinate->array.rank; own++) {
      if (coordinate->along[own] != d || !is_spatial(variable, d)) continue;
      if (coordinate->span_count == 2) return false;
      coordinate->spans[coordinate->span_count++] = d;
    }
  return true;
}

static bool look_up(const struct ensemble *ensemble, const struct variable *variable, const char *name,
                    struct coordinate *coordinate) {
  *coordinate = (struct coordinate){0};
  if (find_beside(&variable->array, name, &coordinate->array)) return true;
  coordinate->in_grid_file = true;
  return ensemble->grid_file.path && find_array(ensemble->grid_file, name, &coordinate->array);
}

/* Where coordinates are sought, surest first. */
enum source { OWN_DIMENSIONS, ATTRIBUTE, ANYWHERE, SOURCES };

static struct names candidates(const struct ensemble *ensemble, const struct variable *variable, enum source source) {
  struct names names = {0};
  const struct array *array = &variable->array;
  if (source == OWN_DIMENSIONS) {
    for (int d = 0; d < array->rank; d++) add_name(&names, array->dimensions[d]);
  } else if (source == ATTRIBUTE) {
    const char *attribute = text_attribute(array, "coordinates");
    char *rest = attribute ? format("%s", attribute) : NULL;
    for (const char *name; (name = strsep(&rest, " ,"));)
      if (*name && find_name(names, name) < 0) add_name(&names, name);
  } else {
    names = array_names((struct dataset){array->path, array->file}, "");
    struct names more = ensemble->grid_file.path ? array_names(ensemble->grid_file, "") : (struct names){0};
    for (int64_t i = 0; i < more.count; i++)
      if (find_name(names, more.items[i]) < 0) add_name(&names, more.items[i]);
  }
  return names;
}

static bool lies_along_levels(const struct variable *variable, const struct coordinate *coordinate) {
  int level = variable->layout.place[LEVEL];
  if (coordinate->span_count != 1) return false;
  if (level >= 0) return coordinate->spans[0] == level;
  return role_of(&variable->layout, coordinate->spans[0]) == ROLES;
}

static bool qualifies(const struct variable *variable, const struct coordinate *coordinate, enum meaning meaning,
                      enum source source) {
  if (same_text(coordinate->array.name, variable->name)) return false;
  if (meaning != VERTICAL) return coordinate->span_count > 0 && meaning_of(&coordinate->array) == meaning;
  bool has_levels = variable->layout.place[LEVEL] >= 0;
  if (has_levels && source == OWN_DIMENSIONS) return lies_along_levels(variable, coordinate);
  if (meaning_of(&coordinate->array) != VERTICAL && !is_pressure(text_attribute(&coordinate->array, "units")))
    return false;
  /* One pressure level, selected from many, is left as a scalar. A scalar height, such as 2 m, is no level. */
  bool one_pressure = !has_levels && source == ATTRIBUTE && coordinate->span_count == 0 &&
                      is_pressure(text_attribute(&coordinate->array, "units"));
  return one_pressure || lies_along_levels(variable, coordinate);
}

/* Leaves `found` without a name if there is none; fails if there are several. */
static bool search(const struct ensemble *ensemble, const struct variable *variable, enum meaning meaning,
                   struct coordinate *found) {
  /* The attribute outranks the dimensions where these hold only nominal longitudes, as on a tripolar grid. */
  static const enum source horizontal[] = {ATTRIBUTE, OWN_DIMENSIONS, ANYWHERE};
  *found = (struct coordinate){0};
  for (int s = 0; s < SOURCES && !found->array.name; s++) {
    enum source source = meaning == VERTICAL ? (enum source)s : horizontal[s];
    struct names names = candidates(ensemble, variable, source);
    for (int64_t i = 0; i < names.count; i++) {
      struct coordinate candidate;
      if (!look_up(ensemble, variable, names.items[i], &candidate) || !fit(variable, &candidate) ||
          !qualifies(variable, &candidate, meaning, source))
        continue;
      if (found->array.name && found->span_count == candidate.span_count)
        return fail("%s: both %s and %s could locate %s; name its coordinates in Ensemble/Coordinates",
                    variable->array.path, found->array.name, candidate.array.name, variable->name);
      if (candidate.span_count >= found->span_count) *found = candidate;
    }
  }
  return true;
}

/* Names under Ensemble serve the variables that they fit; the variable's own must fit it. */
static bool take_named(const struct ensemble *ensemble, struct variable *variable, int axis) {
  const char *key = variable_key(variable->name, "Coordinates");
  bool own = setting_text(ensemble->settings, key) != NULL;
  if (!own) key = "Ensemble/Coordinates";
  struct names names = setting_list(ensemble->settings, key);
  if (names.count > 3) return fail("%s has %d names; it takes x, y and perhaps the level", key, (int)names.count);
  if (axis >= names.count) return true;
  struct coordinate named;
  if (!look_up(ensemble, variable, names.items[axis], &named))
    return fail("%s: there is no variable %s in %s or in an Ensemble/Grid File", key, names.items[axis],
                variable->array.path);
  if (fit(variable, &named) && (axis < 2 ? named.span_count > 0 : lies_along_levels(variable, &named)))
    variable->coordinates[axis] = named;
  else if (own || (axis == 2 && variable->layout.place[LEVEL] >= 0 && named.array.rank > 2))
    return fail("%s: %s%s does not fit %s%s%s", key, named.array.name, shape_text(&named.array), variable->name,
                shape_text(&variable->array), axis == 2 ? "; the level must be the same in every column" : "");
  return true;
}

static int spatial_rank(const struct variable *variable) {
  int rank = 0;
  for (int d = 0; d < variable->array.rank; d++) rank += is_spatial(variable, d) && variable->array.lengths[d] > 1;
  return rank;
}

static bool is_located(const struct variable *variable) {
  const struct coordinate *x = &variable->coordinates[0], *y = x + 1;
  if (!x->array.name) return false;
  if (!y->array.name) return x->span_count == 1 && spatial_rank(variable) == 1 && meaning_of(&x->array) != LONGITUDE;
  return x->span_count == y->span_count && (x->span_count == 1 || memcmp(x->spans, y->spans, sizeof x->spans) == 0);
}

bool find_horizontal_coordinates(const struct ensemble *ensemble, struct variable *variable) {
  struct coordinate *x = &variable->coordinates[0], *y = x + 1;
  if (!take_named(ensemble, variable, 0) || !take_named(ensemble, variable, 1)) return false;
  bool plane_first = setting_is(ensemble->settings, "Localization/Geometry", "Cartesian");
  for (int attempt = 0; attempt < 2 && !is_located(variable); attempt++) {
    bool plane = plane_first == (attempt == 0);
    if (!search(ensemble, variable, plane ? PLANE_X : LONGITUDE, x) ||
        !search(ensemble, variable, plane ? PLANE_Y : LATITUDE, y))
      return false;
  }
  if (!is_located(variable))
    return fail(
        "%s: found no longitude and latitude, or x and y, along the dimensions of %s%s; name them in "
        "Ensemble/Coordinates or %s, with an Ensemble/Grid File if they are in another file",
        variable->array.path, variable->name, shape_text(&variable->array),
        variable_key(variable->name, "Coordinates"));
  int first = x->spans[0], second = y->array.name ? y->spans[y->span_count - 1] : first;
  variable->layout.place[COLUMN] = (int)larger(first, second);
  variable->layout.place[ROW] = first == second ? -1 : (int)smaller(first, second);
  return true;
}

bool find_vertical_coordinate(const struct ensemble *ensemble, struct variable *variable) {
  const struct array *array = &variable->array;
  int *level = &variable->layout.place[LEVEL];
  for (int d = 0; d < array->rank; d++) {
    if (!is_spatial(variable, d) || role_of(&variable->layout, d) < ROLES || array->lengths[d] == 1) continue;
    if (*level >= 0)
      return fail(
          "%s: %s%s can have only one of %s and %s as its levels; if the other counts members, set "
          "Ensemble/Member Dimension",
          array->path, array->name, shape_text(array), array->dimensions[*level], array->dimensions[d]);
    *level = d;
  }
  struct coordinate *z = &variable->coordinates[2];
  if (!take_named(ensemble, variable, 2) || (!z->array.name && !search(ensemble, variable, VERTICAL, z))) return false;
  if (z->span_count) *level = z->spans[0];
  return true;
}

static int64_t value_count(const struct variable *variable, const struct coordinate *coordinate) {
  int64_t count = 1;
  for (int s = 0; s < coordinate->span_count; s++) count *= (int64_t)variable->array.lengths[coordinate->spans[s]];
  return count;
}

/* As the array stores them. */
static bool read_for_member(const struct variable *variable, const struct coordinate *coordinate,
                            const struct array *array, size_t member, double *values) {
  size_t start[MAX_DIMENSIONS] = {0}, count[MAX_DIMENSIONS];
  for (int d = 0; d < array->rank; d++) {
    int along = coordinate->along[d];
    count[d] = is_spatial(variable, along) ? array->lengths[d] : 1;
    if (along >= 0) start[d] = along == variable->layout.place[MEMBER] ? member : variable->layout.fixed[along];
  }
  return read_values(array, start, count, values);
}

static int own_dimension(const struct coordinate *coordinate, int dimension) {
  for (int d = 0; d < coordinate->array.rank && dimension >= 0; d++)
    if (coordinate->along[d] == dimension) return d;
  return -1;
}

/* Members may store a coordinate in single or double precision. */
static bool compare_values(const struct array *array, const double *values, const char *where, const double *expected,
                           int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (fabs(values[i] - expected[i]) > 2 * FLT_EPSILON * fabs(expected[i]) + 1e-12 ||
        isnan(values[i]) != isnan(expected[i]))
      return fail("%s: %s is %.9g at index %lld, but %.9g in %s; all members need the same grid", array->path,
                  array->name, values[i], (long long)i, expected[i], where);
  return true;
}

bool read_coordinate(const struct variable *variable, const struct coordinate *coordinate, const struct array *array,
                     double **values) {
  int64_t count = value_count(variable, coordinate);
  double *stored = lasting(count, sizeof *stored), *other = lasting(count, sizeof *other);
  if (!read_for_member(variable, coordinate, array, 0, stored)) return false;
  int members = own_dimension(coordinate, variable->layout.place[MEMBER]);
  for (size_t member = 1; members >= 0 && member < array->lengths[members]; member++)
    if (!read_for_member(variable, coordinate, array, member, other) ||
        !compare_values(array, other, "its first member", stored, count))
      return false;
  bool transposed = coordinate->span_count == 2 &&
                    own_dimension(coordinate, coordinate->spans[0]) > own_dimension(coordinate, coordinate->spans[1]);
  if (transposed) {
    int64_t rows = (int64_t)variable->array.lengths[coordinate->spans[0]], columns = count / rows;
    for (int64_t i = 0; i < count; i++) other[i] = stored[i % columns * rows + i / columns];
  }
  *values = transposed ? other : stored;
  release(transposed ? stored : other);
  return true;
}

static bool compare_coordinate(const struct variable *variable, const struct coordinate *coordinate,
                               struct dataset first, struct dataset other, bool required) {
  const char *name = coordinate->array.name;
  struct coordinate ours = *coordinate, theirs = {0};
  if (!find_array(other, name, &theirs.array))
    return !required || fail("%s lacks the coordinate %s, which %s has", other.path, name, first.path);
  if (!find_array(first, name, &ours.array) || !fit(variable, &theirs) || theirs.span_count != ours.span_count ||
      memcmp(theirs.spans, ours.spans, sizeof ours.spans) != 0)
    return fail("%s: the coordinate %s%s is not as in %s", other.path, name, shape_text(&theirs.array), first.path);
  double *expected = NULL, *values = NULL;
  bool same = read_coordinate(variable, &ours, &ours.array, &expected) &&
              read_coordinate(variable, &theirs, &theirs.array, &values) &&
              compare_values(&theirs.array, values, first.path, expected, value_count(variable, coordinate));
  release(expected);
  release(values);
  return same;
}

bool compare_coordinates(const struct variable *variable, struct dataset other, bool required) {
  struct dataset first;
  if (!open_dataset(variable->array.path, &first)) return false;
  bool same = true;
  for (int axis = 0; axis < 3 && same; axis++) {
    const struct coordinate *coordinate = &variable->coordinates[axis];
    if (coordinate->array.name && !coordinate->in_grid_file)
      same = compare_coordinate(variable, coordinate, first, other, required);
  }
  return close_dataset(first, same);
}
