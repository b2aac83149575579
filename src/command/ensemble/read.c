#include "command/ensemble/read.h"

#include <math.h>
#include <stdlib.h>

#include "command/ensemble/coordinates.h"
#include "command/support/encoding.h"
#include "command/support/paths.h"
#include "command/support/progress.h"
#include "command/support/ranks.h"

struct reading {
  const struct field *field;
  int64_t first_member; /* the field's member that the array starts with */
  double missing;       /* `Missing Value`, or NaN */
  bool subtract;
};

static void take_tile(const struct reading *reading, const struct encoding *encoding, const struct tile *tile,
                      const double *raw) {
  const struct field *field = reading->field;
  double missing = encoding->type == NC_FLOAT ? (float)reading->missing : reading->missing;
  for (struct run run = {0}; next_run(tile, field->grid->shape[1], field->first, field->first + field->count, &run);) {
    int64_t index = field_index(field, reading->first_member + run.member, run.level, run.cell);
    for (int64_t i = 0; i < run.length; i++) {
      double value = decode(encoding, raw[run.offset + i * tile->strides[COLUMN]]);
      if (value == missing) value = NAN;
      set_field_value(field, index + i, reading->subtract ? field_value(field, index + i) - value : value);
    }
  }
}

static bool read_array(const struct array *array, const struct layout *layout, const struct reading *reading) {
  const struct field *field = reading->field;
  struct encoding encoding;
  if (!read_encoding(array, &encoding)) return false;
  struct tiling tiling = plan_stored_tiles(array, layout);

  double *raw = allocate(largest_tile(&tiling), sizeof *raw);
  bool ok = true;
  struct tile tile;
  for (int64_t t = 0; ok && get_tile(&tiling, field->first, field->first + field->count, t, &tile); t++) {
    ok = array_ok(nc_get_vara_double(array->group, array->id, tile.slab_start, tile.slab_count, raw), array);
    if (ok) take_tile(reading, &encoding, &tile, raw);
  }
  free(raw);
  return ok;
}

static bool read_files(const struct variable *variable, struct reading reading) {
  for (int64_t f = 0; reading.first_member < reading.field->members; f++) {
    struct dataset dataset;
    struct array array;
    if (!open_dataset(variable->files.items[f], &dataset)) return false;
    bool same =
        find_array(dataset, variable->name, &array) && same_text(shape_text(&array), shape_text(&variable->array));
    if (!same) record_failure("%s changed during the run", dataset.path);
    if (!close_dataset(dataset, same && read_array(&array, &variable->layout, &reading))) return false;
    reading.first_member += variable->tiling.extent[MEMBER];
  }
  return true;
}

bool subtract_members(const struct variable *variable) {
  return read_files(variable, (struct reading){.field = &variable->state, .missing = NAN, .subtract = true});
}

/* The layout of an array that lies along the variable's grid, perhaps with `spare` levels that the variable lacks. */
static bool companion_layout(const struct variable *variable, const struct array *array, bool by_length, int spare,
                             struct layout *layout) {
  int along[MAX_DIMENSIONS];
  *layout = NO_LAYOUT;
  if (!match_dimensions(variable, array, by_length, spare, along)) return false;
  for (int d = 0; d < array->rank; d++) {
    int role = along[d] >= 0 ? role_of(&variable->layout, along[d]) : array->lengths[d] != 1 ? LEVEL : ROLES;
    if (role < ROLES) layout->place[role] = d;
    if (along[d] >= 0) layout->fixed[d] = variable->layout.fixed[along[d]];
    if (role == LEVEL && (array->lengths[d] == 0 || array->lengths[d] > MAX_LEVELS)) return false;
  }
  return (layout->place[ROW] >= 0 || variable->grid->shape[0] == 1) && layout->place[COLUMN] >= 0;
}

static int64_t levels_in(const struct array *array, const struct layout *layout) {
  return layout->place[LEVEL] < 0 ? 1 : (int64_t)array->lengths[layout->place[LEVEL]];
}

bool read_field(const struct array *array, const struct layout *layout, const struct field *field) {
  return read_array(array, layout, &(struct reading){.field = field, .missing = NAN});
}

/* A mask without levels serves them all; one with levels lets a surface variable be wherever any level is. */
static void apply_mask(const struct field *mask, const struct field *field) {
  for (int64_t level = 0; level < field->levels; level++)
    for (int64_t cell = field->first; cell < field->first + field->count; cell++) {
      bool wet = false, own = mask->levels == field->levels;
      for (int64_t k = own ? level : 0; k < (own ? level + 1 : mask->levels) && !wet; k++)
        wet = fabs(field_value(mask, field_index(mask, 0, k, cell))) > 0;
      for (int64_t member = 0; !wet && member < field->members; member++)
        set_field_value(field, field_index(field, member, level, cell), NAN);
    }
}

static bool read_mask(const struct ensemble *ensemble, const struct variable *variable, struct dataset first,
                      const char *name, const struct field *field) {
  struct array array;
  struct layout layout;
  bool in_grid_file = !find_array(first, name, &array);
  if (in_grid_file && !(ensemble->grid_file.path && find_array(ensemble->grid_file, name, &array)))
    return fail("the Mask %s is not in %s or in an Ensemble/Grid File", name, first.path);
  if (!companion_layout(variable, &array, in_grid_file, variable->level_count == 1, &layout))
    return fail("the Mask %s%s does not fit %s%s; set %s to another, or to None", name, shape_text(&array),
                variable->name, shape_text(&variable->array), variable_key(variable->name, "Mask"));
  struct field mask = new_field(field->grid, 1, levels_in(&array, &layout), KAIROS_FLOAT);
  bool ok = read_field(&array, &layout, &mask);
  if (ok) apply_mask(&mask, field);
  free(mask.data);
  return ok;
}

static bool read_members(const struct ensemble *ensemble, const struct variable *variable, const struct field *field) {
  double missing = setting_number(ensemble->settings, "Missing Value", NAN);
  if (!read_files(variable, (struct reading){.field = field, .missing = missing})) return false;
  const char *mask = setting_text(ensemble->settings, variable_key(variable->name, "Mask"));
  if (!mask) mask = setting_text(ensemble->settings, "Ensemble/Mask");
  if (!mask || is_one_of(mask, "None")) return true;
  struct dataset first;
  return open_dataset(variable->array.path, &first) &&
         close_dataset(first, read_mask(ensemble, variable, first, mask, field));
}

static bool read_center_from(const struct variable *variable, struct dataset dataset, const struct array *array,
                             const struct field *center) {
  const char *units = text_attribute(array, "units");
  if (units && variable->units && !same_text(units, variable->units))
    return fail("%s has %s in '%s', but the ensemble has it in '%s'", dataset.path, array->name, units,
                variable->units);
  struct layout layout;
  if (!companion_layout(variable, array, false, 0, &layout) || layout.place[MEMBER] >= 0 ||
      levels_in(array, &layout) != center->levels)
    return fail("%s: %s%s does not fit one member of %s%s", array->path, array->name, shape_text(array), variable->name,
                shape_text(&variable->array));
  return read_field(array, &layout, center) && compare_coordinates(variable, dataset, false);
}

bool read_center(const struct ensemble *ensemble, const struct variable *variable, const struct field *center) {
  const char *key = "Ensemble/Center Files", *holder = NULL;
  struct names paths = {0};
  if (!expand_patterns(key, setting_list(ensemble->settings, key), &paths)) return false;
  for (int64_t f = 0; f < paths.count; f++) {
    struct dataset dataset;
    struct array array;
    if (!open_dataset(paths.items[f], &dataset)) return false;
    bool ok = true;
    if (find_array(dataset, variable->name, &array)) {
      ok = holder ? fail("%s: both %s and %s hold %s", key, holder, dataset.path, variable->name)
                  : read_center_from(variable, dataset, &array, center);
      holder = dataset.path;
    }
    if (!close_dataset(dataset, ok)) return false;
  }
  return holder || fail("%s: no file has a variable %s", key, variable->name);
}

/* One blank member would mask the whole variable, and the run would change nothing. */
static bool check_blank_members(const struct variable *variable) {
  const struct field *state = &variable->state;
  int64_t *has_values = lasting(state->members, sizeof *has_values), rows = state->levels * state->count, filled = 0;
  for (int64_t member = 0; member < state->members; member++)
    for (int64_t row = 0; row < rows && !has_values[member]; row++)
      has_values[member] = isfinite(field_value(state, member * rows + row));
  sum_over_ranks(has_values, state->members);
  for (int64_t member = 0; member < state->members; member++) filled += has_values[member] > 0;
  if (!filled) warn("%s is masked everywhere", variable->name);
  for (int64_t member = 0; filled && member < state->members; member++)
    if (!has_values[member])
      return fail("%s: member %lld (counting from 1) has no value of %s anywhere, while others have",
                  variable->files.items[member / variable->tiling.extent[MEMBER]], (long long)member + 1,
                  variable->name);
  return true;
}

bool read_ensemble(const struct ensemble *ensemble) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    struct variable *variable = ensemble->variables[v];
    show_progress(v, ensemble->variable_count);
    variable->state = new_field(variable->grid, ensemble->members, variable->level_count, variable->element);
    if (!agree(read_members(ensemble, variable, &variable->state)) || !check_blank_members(variable)) return false;
  }
  return true;
}

bool is_wet(const struct field *field, int64_t level, int64_t cell) {
  for (int64_t member = 0; member < field->members; member++)
    if (!isfinite(field_value(field, field_index(field, member, level, cell)))) return false;
  return true;
}
