#include "state/files/describe.h"

#include <math.h>
#include <string.h>

#include "dataset/encoding.h"
#include "state/files/axis.h"
#include "state/files/coordinates.h"
#include "state/files/make_grid.h"
#include "state/files/members.h"

static const char *dimension_attribute(struct context *ctx, const struct array *array, int dimension,
                                       const char *name) {
  const struct array *coordinate = find_beside(ctx, array, array->dimensions[dimension]);
  return coordinate ? text_attribute(ctx, coordinate, name) : NULL;
}

static bool counts_members(struct context *ctx, const struct array *array, int d) {
  if (is_one_of(array->dimensions[d], "nf|face|faces|nface|nfaces|tile|tiles|ntile|ntiles")) return false;
  return is_one_of(array->dimensions[d],
                   "number|realization|realisation|member|members|member_id|mem|ens|nens|ensemble|ensemble_member") ||
         is_one_of(dimension_attribute(ctx, array, d, "standard_name"), "realization") ||
         is_one_of(dimension_attribute(ctx, array, d, "axis"), "E");
}

int member_dimension(struct context *ctx, const struct array *array) {
  for (int d = 0; d < array->rank; d++)
    if (counts_members(ctx, array, d)) return d;
  return -1;
}

bool counts_times(struct context *ctx, const struct array *array, int d) {
  const char *units = dimension_attribute(ctx, array, d, "units");
  return strcasestr(array->dimensions[d], "time") || is_one_of(array->dimensions[d], "t|step|record|date") ||
         (units && strstr(units, " since ")) || is_one_of(dimension_attribute(ctx, array, d, "axis"), "T") ||
         is_one_of(dimension_attribute(ctx, array, d, "standard_name"), "time|forecast_period");
}

static bool find_member_dimension(struct context *ctx, const char *named, bool is_state, struct storage *storage) {
  const struct array *array = storage->array;

  int *member = &storage->layout.place[MEMBER];
  if (named)
    return (*member = find_dimension(array, named)) >= 0 || !is_state ||
           fail(ctx, "Ensemble/Member Dimension: %s%s in %s has no dimension %s", array->name, shape_text(ctx, array),
                array->path, named);
  *member = member_dimension(ctx, array);
  for (int d = *member + 1; *member >= 0 && d < array->rank; d++)
    if (counts_members(ctx, array, d))
      return fail(ctx, "%s: either %s or %s could count the members of %s; set Ensemble/Member Dimension", array->path,
                  array->dimensions[*member], array->dimensions[d], array->name);
  return true;
}

static bool choose_time(struct context *ctx, const struct ensemble *ensemble, bool is_state, struct storage *storage) {
  const struct array *array = storage->array;
  for (int d = 0; d < array->rank; d++) {
    if (d == storage->layout.place[MEMBER] || !counts_times(ctx, array, d)) continue;
    if (storage->time >= 0 && array->lengths[storage->time] > 1 && array->lengths[d] > 1)
      return fail(ctx, "%s: %s%s has two time dimensions; if one counts members, set Ensemble/Member Dimension",
                  array->path, array->name, shape_text(ctx, array));
    if (storage->time < 0 || array->lengths[d] > 1) storage->time = d;
  }
  if (storage->time < 0) return true;
  double times = (double)array->lengths[storage->time];
  double unset = times == 1 || ensemble->takes_last_time ? -1 : NAN;
  double index = isnan(ensemble->source.time_index) ? unset : ensemble->source.time_index;
  if (times == 1 && !is_state) index = 0;
  if (isnan(index))
    return fail(ctx,
                "%s: %s has %.0f times; choose one with Ensemble/Time Index, or set Ensemble/Member Dimension to %s if "
                "they are the members",
                array->path, array->name, times, array->dimensions[storage->time]);
  if (index >= times || index < -times)
    return fail(ctx, "Ensemble/Time Index is %.0f, but %s in %s has %.0f times, counted from 0", index, array->name,
                array->path, times);
  storage->layout.fixed[storage->time] = (size_t)(index < 0 ? index + times : index);
  return true;
}

static double extent(const struct storage *storage, int dimension) {
  return dimension < 0 ? 1 : (double)storage->array->lengths[dimension];
}

/* A compressed or sparse file of a few bytes can claim any size, so this comes before anything is read. */
static bool count_values(struct context *ctx, struct variable *variable) {
  const struct storage *storage = variable->storage;
  const struct array *array = storage->array;
  const int *place = storage->layout.place;
  double values = 1, copies = 1, members = (double)storage->file_count * extent(storage, place[MEMBER]);
  double cells = (double)storage->tile_count * extent(storage, storage->face) * extent(storage, place[ROW]) *
                 extent(storage, place[COLUMN]);
  for (int d = 0; d < array->rank; d++)
    values *= extent(storage, d), copies *= storage->further >> d & 1 ? extent(storage, d) : 1;
  if (values == 0) return fail(ctx, "%s: %s%s is empty", array->path, array->name, shape_text(ctx, array));
  if (values > 1e18 || cells > MAX_CELLS || copies * extent(storage, place[LEVEL]) > MAX_LEVELS)
    return fail(ctx, "%s: %s%s is beyond the limits of %d cells and %d levels", array->path, array->name,
                shape_text(ctx, array), MAX_CELLS, MAX_LEVELS);
  bool regular = storage->coordinates[0].span_count == 1 && place[ROW] >= 0;
  double bytes = regular ? 4 * members * cells / ctx->ranks : 64 * cells;
  if (!check_memory(ctx, bytes, format(ctx, "%s: %s%s", array->path, array->name, shape_text(ctx, array))))
    return false;
  if (members > MAX_MEMBERS)
    return fail(ctx, "%s has %.0f members, more than the limit of %d", array->name, members, MAX_MEMBERS);
  variable->members = (int64_t)members, variable->copies = (int64_t)copies;
  variable->by_member = members > 1;
  variable->level_count = (int64_t)extent(storage, place[LEVEL]);
  return true;
}

static bool finish_description(struct context *ctx, struct variable *variable) {
  struct storage *storage = variable->storage;
  struct encoding encoding;
  if (!read_encoding(ctx, storage->array, &encoding) || !count_values(ctx, variable)) return false;
  variable->element = encoding.packed ? KAIROS_DOUBLE : KAIROS_FLOAT;
  for (int64_t a = 0; a < storage->file_count * storage->tile_count; a++) {
    const struct array *array = storage->arrays[a], *first = storage->array;
    if (!same_shape(array, first))
      return fail(ctx, "%s has %s%s, but %s has %s%s; all %s need the same shape", array->path, array->name,
                  shape_text(ctx, array), first->path, first->name, shape_text(ctx, first),
                  a < storage->tile_count ? "tiles" : "members");
    if (array->type != NC_FLOAT) variable->element = KAIROS_DOUBLE;
  }
  storage->slabs = plan_stored_slabs(ctx, storage->array, &storage->layout);
  return true;
}

static struct variable *new_variable(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  struct variable *variable = allocate(ctx, 1, sizeof *variable);
  *variable = (struct variable){storage->array->name, units_of(ctx, ensemble, storage->array),
                                text_attribute(ctx, storage->array, "standard_name"), .storage = storage};
  storage->layout = NO_LAYOUT;
  storage->time = storage->face = -1;
  return variable;
}

/* ---- Along another variable ---- */

static int matching_for(bool elsewhere) { return BY_ORDER | (elsewhere ? BY_LENGTH : 0); }

/* Gives the storage's dimensions the meanings of those that they lie along. */
static bool take_layout(const struct variable *variable, int matching, bool spare, struct storage *storage) {
  const struct storage *other = variable->storage;
  struct companion companion = {.array = storage->array};
  if (!fit_companion(other, matching, spare, &companion) || storage->tile_count != other->tile_count) return false;
  unsigned further = 0;
  for (int d = 0; d < storage->array->rank; d++) {
    int along = companion.along[d];
    int role = along >= 0 ? role_of(&other->layout, along) : storage->array->lengths[d] != 1 ? LEVEL : ROLES;
    if (d == storage->time || d == storage->layout.place[MEMBER]) continue;
    if (role < ROLES && role != MEMBER) storage->layout.place[role] = d;
    if (along < 0) continue;
    storage->layout.fixed[d] = other->layout.fixed[along];
    if (along == other->face) storage->face = d;
    if (other->further >> along & 1) storage->further |= 1u << d, further |= 1u << along;
  }
  return (storage->layout.place[ROW] >= 0 || other->slabs.extent[ROW] == 1) && storage->layout.place[COLUMN] >= 0 &&
         (storage->face >= 0) == (other->face >= 0) && (!further || further == other->further);
}

bool describe_companion(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                        const struct file_list *files, const char *name, bool spare, struct variable **found) {
  const struct storage *other = variable->storage;
  bool elsewhere = files != &ensemble->grid_files || !find_array(other->array->dataset, name);
  struct storage *storage = allocate(ctx, 1, sizeof *storage);
  *storage = (struct storage){1, other->tile_count, allocate(ctx, other->tile_count, sizeof(struct array *)),
                              other->tile_numbers, .is_companion = true};
  *found = NULL;
  for (int64_t t = 0; t < other->tile_count; t++) {
    storage->arrays[t] = elsewhere ? find_for_tile(files, other, t, name) : find_array(other->arrays[t]->dataset, name);
    if (!storage->arrays[t])
      return t == 0 || fail(ctx, "there is no %s for the tile in %s", name, other->arrays[t]->path);
  }
  storage->array = storage->arrays[0];
  struct variable *companion = new_variable(ctx, ensemble, storage);
  if (!take_layout(variable, matching_for(elsewhere && files == &ensemble->grid_files), spare, storage))
    return fail(ctx, "%s%s does not fit %s%s", name, shape_text(ctx, storage->array), variable->name,
                shape_text(ctx, other->array));
  companion->grid = variable->grid;
  *found = companion;
  return finish_description(ctx, companion);
}

/* ---- By itself ---- */

static int long_dimension_count(const struct storage *storage, int *last) {
  int count = 0;
  for (int d = 0; d < storage->array->rank; d++)
    if (is_spatial(storage, d) && storage->array->lengths[d] > 1) count++, *last = d;
  return count;
}

/* The role that a dimension of this name has for a variable of the same file; ROLES if none. */
static int known_role(const struct ensemble *ensemble, const struct array *array, int dimension) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct storage *other = ensemble->variables[v]->storage;
    int d = find_dimension(other->array, array->dimensions[dimension]);
    if (d >= 0 && other->array->dataset == array->dataset && ensemble->variables[v]->grid)
      return role_of(&other->layout, d);
  }
  return ROLES;
}

/* What only formulas read may lie along another variable, or be a number or a column that serves everywhere. */
static bool locate_input(struct context *ctx, struct ensemble *ensemble, struct variable *variable, bool *located) {
  struct storage *storage = variable->storage;
  const struct storage blank = *storage;
  int last = -1, count = long_dimension_count(storage, &last),
      role = count == 1 ? known_role(ensemble, storage->array, last) : ROLES;
  *located = count > 0 && role != LEVEL && find_horizontal_coordinates(ctx, ensemble, storage);
  if (*located) return true;
  const char *why = format(ctx, "%s", ctx->message);
  for (int64_t v = 0; v < ensemble->analysed_count && count > 0 && role != LEVEL; v++) {
    *storage = blank;
    const struct variable *other = ensemble->variables[v];
    if (!take_layout(other, matching_for(other->storage->array->dataset != storage->array->dataset), true, storage))
      continue;
    variable->grid = other->grid;
    return true;
  }
  *storage = blank;
  storage->layout.place[LEVEL] = last;
  for (int64_t f = 0; f < storage->file_count; f++) storage->arrays[f] = storage->arrays[f * storage->tile_count];
  storage->tile_count = 1;
  return (count <= 1 && role != ROW && role != COLUMN) || fail(ctx, "%s", why);
}

bool describe_variable(struct context *ctx, struct ensemble *ensemble, struct storage *storage, bool is_state,
                       struct variable **described) {
  struct variable *variable = *described = new_variable(ctx, ensemble, storage);
  const struct array *array = storage->array;
  bool located = true;
  if (!find_member_dimension(ctx, ensemble->source.member_dimension, is_state, storage) ||
      !choose_time(ctx, ensemble, is_state, storage) ||
      !(is_state ? find_horizontal_coordinates(ctx, ensemble, storage)
                 : locate_input(ctx, ensemble, variable, &located)) ||
      (located && !find_levels(ctx, ensemble, storage)) || !finish_description(ctx, variable))
    return false;
  for (int d = 0; d < array->rank; d++)
    variable->copies_are_steps |= storage->further == 1u << d && counts_steps(ctx, ensemble, array, d);
  if (is_state && (array->type == NC_INT64 || array->type == NC_UINT64))
    return fail(ctx, "%s: %s holds 64-bit integers, which cannot be analysed", array->path, array->name);
  return !located || (make_grid(ctx, ensemble, variable) && read_axis(ctx, ensemble, variable));
}
