/* Gives each dimension of an array its meaning, in this order: the members, the times, the horizontal, the levels. */
#include "state/files/describe.h"

#include <math.h>

#include "dataset/encoding.h"
#include "state/files/companion.h"
#include "state/files/coordinates.h"
#include "state/files/level_axis.h"
#include "state/files/make_grid.h"

/* An index into more values than this could overflow. */
#define MOST_VALUES 1e18
/* A grid that is not regular has a position and a node of a search tree for each cell, on every rank. */
#define BYTES_PER_LISTED_CELL 64

static struct variable *new_variable(struct context *ctx, const struct ensemble *ensemble, struct storage *storage) {
  storage->layout = NO_LAYOUT;
  storage->time = -1;
  storage->face = -1;

  struct variable *variable = allocate(ctx, 1, sizeof *variable);
  *variable = (struct variable){.name = storage->array->name,
                                .units = units_of(ctx, ensemble, storage->array),
                                .standard_name = text_attribute(ctx, storage->array, "standard_name"),
                                .storage = storage};
  return variable;
}

/* ---- The members and the times ---- */

static bool find_members(struct context *ctx, const struct ensemble *ensemble, bool is_state, struct storage *storage) {
  const struct array *array = storage->array;
  const char *named = ensemble->source.member_dimension;
  int member = chosen_member_dimension(ctx, ensemble, array);
  storage->layout.place[MEMBER] = member;
  if (named && member < 0 && is_state)
    return fail(ctx, "Ensemble/Member Dimension: %s%s in %s has no dimension %s", array->name, shape_text(ctx, array),
                array->path, named);
  if (named || member < 0) return true;

  for (int d = member + 1; d < array->rank; d++)
    if (counts_members(ctx, array, d))
      return fail(ctx, "%s: either %s or %s could count the members of %s; set Ensemble/Member Dimension", array->path,
                  array->dimensions[member], array->dimensions[d], array->name);
  return true;
}

/* Of several dimensions that count times, only one may be longer than 1. */
static bool find_times(struct context *ctx, struct storage *storage) {
  const struct array *array = storage->array;
  for (int d = 0; d < array->rank; d++) {
    if (d == storage->layout.place[MEMBER] || !counts_times(ctx, array, d)) continue;
    bool is_long = array->lengths[d] > 1;
    if (is_long && length_of(storage, storage->time) > 1)
      return fail(ctx, "%s: %s%s has two time dimensions; if one counts members, set Ensemble/Member Dimension",
                  array->path, array->name, shape_text(ctx, array));
    if (is_long || storage->time < 0) storage->time = d;
  }
  return true;
}

/* A negative `Time Index` counts from the end. What only formulas read may have a single time, whatever the index. */
static bool choose_time(struct context *ctx, const struct ensemble *ensemble, bool is_state, struct storage *storage) {
  const struct array *array = storage->array;
  double times = (double)array->lengths[storage->time];
  double index = ensemble->source.time_index;
  if (times == 1 && !is_state) index = 0;
  if (isnan(index) && (times == 1 || ensemble->takes_last_time)) index = -1;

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

static bool find_members_and_time(struct context *ctx, const struct ensemble *ensemble, bool is_state,
                                  struct storage *storage) {
  if (!find_members(ctx, ensemble, is_state, storage) || !find_times(ctx, storage)) return false;
  return storage->time < 0 || choose_time(ctx, ensemble, is_state, storage);
}

/* ---- The sizes ---- */

/* They are real numbers, which cannot overflow. */
struct sizes {
  double values; /* Of one array. */
  double members, cells, levels, copies;
};

static double extent(const struct storage *storage, int dimension) {
  return dimension < 0 ? 1 : (double)storage->array->lengths[dimension];
}

static struct sizes sizes_of(const struct storage *storage) {
  const int *place = storage->layout.place;
  double tiles = (double)storage->tile_count * extent(storage, storage->face);
  struct sizes sizes = {.values = 1,
                        .members = (double)storage->file_count * extent(storage, place[MEMBER]),
                        .cells = tiles * extent(storage, place[ROW]) * extent(storage, place[COLUMN]),
                        .levels = extent(storage, place[LEVEL]),
                        .copies = 1};
  for (int d = 0; d < storage->array->rank; d++) {
    sizes.values *= extent(storage, d);
    if (is_further(storage, d)) sizes.copies *= extent(storage, d);
  }
  return sizes;
}

/* A compressed or sparse file of a few bytes can claim any size, so this comes before anything is read. */
static bool check_sizes(struct context *ctx, const struct storage *storage, struct sizes sizes) {
  const struct array *array = storage->array;
  if (sizes.values == 0) return fail(ctx, "%s: %s%s is empty", array->path, array->name, shape_text(ctx, array));
  if (sizes.values > MOST_VALUES || sizes.cells > MAX_CELLS || sizes.copies * sizes.levels > MAX_LEVELS)
    return fail(ctx, "%s: %s%s is beyond the limits of %d cells and %d levels", array->path, array->name,
                shape_text(ctx, array), MAX_CELLS, MAX_LEVELS);

  bool is_regular = storage->coordinates[X_COORDINATE].span_count == 1 && storage->layout.place[ROW] >= 0;
  double one_level = sizeof(float) * sizes.members * sizes.cells / ctx->ranks;
  /* The failure's message begins with what needs the memory. */
  if (!check_memory(ctx, is_regular ? one_level : BYTES_PER_LISTED_CELL * sizes.cells, ""))
    return fail(ctx, "%s: %s%s%s", array->path, array->name, shape_text(ctx, array), ctx->message);

  if (sizes.members > MAX_MEMBERS)
    return fail(ctx, "%s has %.0f members, more than the limit of %d", array->name, sizes.members, MAX_MEMBERS);
  return true;
}

/* For a variable all of whose dimensions have their meanings. */
static bool finish_description(struct context *ctx, struct variable *variable) {
  struct storage *storage = variable->storage;
  struct sizes sizes = sizes_of(storage);
  struct encoding encoding;
  if (!read_encoding(ctx, storage->array, &encoding) || !check_sizes(ctx, storage, sizes)) return false;
  variable->members = (int64_t)sizes.members;
  variable->by_member = sizes.members > 1;
  variable->level_count = (int64_t)sizes.levels;
  variable->copies = (int64_t)sizes.copies;

  const struct array *first = storage->array;
  variable->element = encoding.packed ? KAIROS_DOUBLE : KAIROS_FLOAT;
  for (int64_t a = 0; a < storage->file_count * storage->tile_count; a++) {
    const struct array *array = storage->arrays[a];
    if (!same_shape(array, first))
      return fail(ctx, "%s has %s%s, but %s has %s%s; all %s need the same shape", array->path, array->name,
                  shape_text(ctx, array), first->path, first->name, shape_text(ctx, first),
                  a < storage->tile_count ? "tiles" : "members");
    if (array->type != NC_FLOAT) variable->element = KAIROS_DOUBLE;
  }

  storage->slabs = plan_stored_slabs(ctx, first, &storage->layout);
  return true;
}

static bool check_analysable(struct context *ctx, const struct array *array) {
  if (array->type != NC_INT64 && array->type != NC_UINT64) return true;
  return fail(ctx, "%s: %s holds 64-bit integers, which cannot be analysed", array->path, array->name);
}

/* ---- Along another variable ---- */

/* Gives the storage's dimensions the meanings of those of `other` that they lie along. With `spare`, one that lies
 * along none is the levels. Lengths alone are trusted only `by_length`. */
static bool take_layout(const struct storage *other, bool by_length, bool spare, struct storage *storage) {
  struct companion companion = {.array = storage->array};
  int matching = by_length ? BY_ORDER | BY_LENGTH : BY_ORDER;
  if (!fit_companion(other, matching, spare, &companion) || storage->tile_count != other->tile_count) return false;

  int *place = storage->layout.place;
  unsigned further = 0; /* Those of the other's further dimensions that it has too. */
  for (int d = 0; d < storage->array->rank; d++) {
    int along = companion.along[d];
    if (!is_spatial(storage, d)) continue;
    if (along < 0) {
      if (storage->array->lengths[d] != 1) place[LEVEL] = d;
      continue;
    }

    int role = role_of(&other->layout, along);
    if (role != ROLES && role != MEMBER) place[role] = d;
    storage->layout.fixed[d] = other->layout.fixed[along];
    if (along == other->face) storage->face = d;
    if (is_further(other, along)) {
      storage->further |= 1u << d;
      further |= 1u << along;
    }
  }

  bool has_rows = place[ROW] >= 0 || other->slabs.extent[ROW] == 1;
  bool has_same_faces = (storage->face >= 0) == (other->face >= 0);
  return has_rows && place[COLUMN] >= 0 && has_same_faces && (further == 0 || further == other->further);
}

/* `*storage` becomes NULL if there is no such array. Without `files`, it is sought in the variable's own. */
static bool find_for_tiles(struct context *ctx, const struct storage *other, const struct file_list *files,
                           const char *name, struct storage **storage) {
  const struct array **arrays = allocate(ctx, other->tile_count, sizeof(struct array *));
  *storage = NULL;
  for (int64_t t = 0; t < other->tile_count; t++) {
    arrays[t] = files ? find_for_tile(files, other, t, name) : find_array(other->arrays[t]->dataset, name);
    if (arrays[t]) continue;
    release((void *)arrays);
    return t == 0 || fail(ctx, "there is no %s for the tile in %s", name, other->arrays[t]->path);
  }

  *storage = allocate(ctx, 1, sizeof **storage);
  **storage = (struct storage){.file_count = 1,
                               .tile_count = other->tile_count,
                               .arrays = arrays,
                               .tile_numbers = other->tile_numbers,
                               .array = arrays[0],
                               .is_companion = true};
  return true;
}

bool describe_companion(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                        const struct file_list *files, const char *name, bool spare, struct variable **found) {
  const struct storage *other = variable->storage;
  bool are_grid_files = files == &ensemble->grid_files;
  bool is_beside = are_grid_files && find_array(other->array->dataset, name);
  struct storage *storage;
  *found = NULL;
  if (!find_for_tiles(ctx, other, is_beside ? NULL : files, name, &storage)) return false;
  if (!storage) return true;

  struct variable *companion = new_variable(ctx, ensemble, storage);
  bool fits = is_global_parameter(variable) ? list_long_dimensions(storage, (int[MAX_DIMENSIONS]){0}) == 0
                                            : take_layout(other, are_grid_files && !is_beside, spare, storage);
  if (!fits)
    return fail(ctx, "%s%s does not fit %s%s", name, shape_text(ctx, storage->array), variable->name,
                shape_text(ctx, other->array));
  companion->grid = variable->grid;
  *found = companion;
  return finish_description(ctx, companion);
}

/* ---- What only formulas read ---- */

/* The role that a dimension of this name has for a variable of the same file, or ROLES if it has none. */
static int known_role(const struct ensemble *ensemble, const struct array *array, int dimension) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct storage *other = ensemble->variables[v]->storage;
    if (other->array->dataset != array->dataset || !ensemble->variables[v]->grid) continue;
    int d = find_dimension(other->array, array->dimensions[dimension]);
    if (d >= 0) return role_of(&other->layout, d);
  }
  return ROLES;
}

/* Gives a variable the grid of the first analysed one that it fits. `blank` is its storage before any such attempt. */
static bool place_along_analysed(const struct ensemble *ensemble, const struct storage *blank,
                                 struct variable *variable) {
  for (int64_t v = 0; v < field_count(ensemble); v++) {
    const struct variable *other = ensemble->variables[v];
    bool is_elsewhere = other->storage->array->dataset != blank->array->dataset;
    *variable->storage = *blank;
    if (!take_layout(other->storage, is_elsewhere, true, variable->storage)) continue;
    variable->grid = other->grid;
    return true;
  }
  return false;
}

/* What has no grid is the same in all tiles, so only the first is kept. */
static void keep_first_tile(struct storage *storage) {
  for (int64_t f = 0; f < storage->file_count; f++) storage->arrays[f] = storage->arrays[f * storage->tile_count];
  storage->tile_count = 1;
}

/* An input may have coordinates of its own, lie along another variable, or be a number or a column that serves
 * everywhere. */
static bool locate_input(struct context *ctx, struct ensemble *ensemble, struct variable *variable,
                         bool *has_coordinates) {
  struct storage *storage = variable->storage;
  int dimensions[MAX_DIMENSIONS];
  int count = list_long_dimensions(storage, dimensions);
  int role = count == 1 ? known_role(ensemble, storage->array, dimensions[0]) : ROLES;

  *has_coordinates = false;
  if (count > 0 && role != LEVEL) {
    const struct storage blank = *storage;
    *has_coordinates = find_horizontal_coordinates(ctx, ensemble, storage);
    if (*has_coordinates || place_along_analysed(ensemble, &blank, variable)) return true;
    /* It can only be a field, so the failure to find its coordinates stands. */
    if (count > 1 || role == ROW || role == COLUMN) return false;
    *storage = blank;
  }

  storage->layout.place[LEVEL] = count > 0 ? dimensions[0] : -1;
  keep_first_tile(storage);
  return true;
}

/* ---- Whole variables ---- */

static bool has_only_steps_as_copies(const struct ensemble *ensemble, const struct storage *storage) {
  for (int d = 0; d < storage->array->rank; d++)
    if (storage->further == 1u << d) return counts_steps(ensemble, storage->array, d);
  return false;
}

bool describe_variable(struct context *ctx, struct ensemble *ensemble, struct storage *storage, bool is_state,
                       struct variable **described) {
  struct variable *variable = new_variable(ctx, ensemble, storage);
  *described = variable;
  if (!find_members_and_time(ctx, ensemble, is_state, storage)) return false;

  bool has_coordinates = true;
  bool is_placed = is_state ? find_horizontal_coordinates(ctx, ensemble, storage)
                            : locate_input(ctx, ensemble, variable, &has_coordinates);
  if (!is_placed) return false;
  if (has_coordinates && !find_levels(ctx, ensemble, storage)) return false;

  if (!finish_description(ctx, variable)) return false;
  variable->copies_are_steps = has_only_steps_as_copies(ensemble, storage);
  if (is_state && !check_analysable(ctx, storage->array)) return false;
  return !has_coordinates || (make_grid(ctx, ensemble, variable) && read_level_axis(ctx, ensemble, variable));
}

bool describe_parameter(struct context *ctx, const struct ensemble *ensemble, struct storage *storage,
                        struct variable **described) {
  struct variable *variable = new_variable(ctx, ensemble, storage);
  *described = variable;
  if (storage->tile_count > 1)
    return fail(ctx, "%s is a single number in both %s and %s; a global parameter must be in one file of each member",
                variable->name, storage->arrays[0]->path, storage->arrays[1]->path);
  if (!find_members_and_time(ctx, ensemble, true, storage) || !finish_description(ctx, variable)) return false;

  variable->by_member = true;
  return check_analysable(ctx, storage->array);
}
