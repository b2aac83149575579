/* Finds the land of variables for which neither the settings nor a preset have a mask. A mask in the files is honoured
 * if its name says which side is sea, or if the variable is filled with one value on one side of it. Where there seems
 * to be land that cannot be told, the run is refused. */
#include <math.h>
#include <string.h>

#include "analysis.h"
#include "grid/extremes.h"
#include "state/files/describe.h"
#include "state/values/read.h"

enum side { ZERO, NONZERO, SIDES };

/* An array that may be a mask, as read for variables of one shape. */
struct candidate {
  const struct variable *like;
  struct variable *mask;
  struct field hiding[SIDES]; /* masks that hide either side */
};

struct candidates {
  int64_t count;
  struct candidate *items;
  int64_t shape_count;
  const struct variable **shapes; /* a variable of each shape that has been looked at */
};

static bool has_word(const char *text, const char *word) { return text && strcasestr(text, word); }

static bool is_oceanic(const struct variable *variable) {
  const char *name = variable->standard_name;
  return has_word(name, "sea_water") || has_word(name, "sea_surface") || has_word(name, "sea_ice") ||
         has_word(name, "ocean_");
}

static bool is_atmospheric(const struct variable *variable) {
  const char *name = variable->standard_name;
  return (name && !is_oceanic(variable)) || (!name && variable->axis.measures == PRESSURE);
}

static bool marks_sea(const struct variable *mask) {
  return same_text(mask->standard_name, "sea_binary_mask") ||
         is_one_of(mask->name, "wet|kmt|tmask|mask_rho|sea_mask|ocean_mask");
}

static bool marks_land(const struct variable *mask) { return same_text(mask->standard_name, "land_binary_mask"); }

/* ---- The masks in the files ---- */

static bool are_alike_in_shape(const struct variable *a, const struct variable *b) {
  return a->grid == b->grid && a->level_count == b->level_count &&
         a->storage->array->dataset == b->storage->array->dataset;
}

static bool could_be_mask(struct context *ctx, const struct ensemble *ensemble, const struct array *array) {
  const struct variable *known = known_variable(ensemble, array->name);
  return (!known || known->use <= READ) && (has_word(array->name, "mask") || is_one_of(array->name, "wet|kmt") ||
                                            has_word(text_attribute(ctx, array, "standard_name"), "binary_mask"));
}

static bool read_candidate(struct context *ctx, struct candidate *candidate) {
  if (!agree(ctx, read_variable(ctx, candidate->mask))) return false;
  const struct field *values = &candidate->mask->state;
  candidate->hiding[ZERO] = *values;
  candidate->hiding[NONZERO] = new_field(ctx, values->grid, 1, values->levels, KAIROS_FLOAT);
  for (int64_t i = 0; i < values->levels * values->count; i++)
    set_field_value(&candidate->hiding[NONZERO], i, !(fabs(field_value(values, i)) > 0));
  return true;
}

/* Those beside the variable and in the grid files that fit it. They are read once for each shape. */
static bool add_candidates(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                           struct candidates *candidates) {
  for (int64_t s = 0; s < candidates->shape_count; s++)
    if (are_alike_in_shape(candidates->shapes[s], variable)) return true;
  candidates->shapes = make_room(ctx, (void *)candidates->shapes, candidates->shape_count, sizeof(struct variable *));
  candidates->shapes[candidates->shape_count++] = variable;

  for (int64_t f = -1; f < ensemble->grid_files.count; f++) {
    const struct dataset *dataset = f < 0 ? variable->storage->array->dataset : ensemble->grid_files.items[f].dataset;
    for (int64_t a = 0; a < dataset->array_count; a++) {
      struct candidate candidate = {variable};
      if (!could_be_mask(ctx, ensemble, dataset->arrays[a])) continue;
      bool fits = describe_companion(ctx, ensemble, variable, &ensemble->grid_files, dataset->arrays[a]->name,
                                     variable->level_count == 1, &candidate.mask);
      if (!fits || !candidate.mask) continue;
      if (!read_candidate(ctx, &candidate)) return false;
      candidates->items = make_room(ctx, candidates->items, candidates->count, sizeof candidate);
      candidates->items[candidates->count++] = candidate;
    }
  }
  return true;
}

/* ---- A variable on either side of a mask ---- */

struct sides {
  struct extremes of[SIDES]; /* over all members and ranks */
  int64_t masked;            /* values that the variable's own file marks as missing */
};

static enum side side_of(const struct field *mask, const struct field *field, int64_t level, int64_t i) {
  bool has_own_levels = field->levels % mask->levels == 0;
  for (int64_t k = 0; k < (has_own_levels ? 1 : mask->levels); k++)
    if (fabs(field_value(mask, (has_own_levels ? level % mask->levels : k) * mask->count + i)) > 0) return NONZERO;
  return ZERO;
}

/* The first and the last member are enough to tell a field from a fill value. */
static struct sides compare_sides(struct context *ctx, const struct field *mask, const struct field *field) {
  double bounds[SIDES][2] = {{-INFINITY, -INFINITY}, {-INFINITY, -INFINITY}};
  int64_t counts[SIDES + 1] = {0};
  for (int64_t member = 0; member < field->members; member += larger(1, field->members - 1))
    for (int64_t level = 0; level < field->levels; level++)
      for (int64_t i = 0; i < field->count; i++) {
        double value = field_value(field, field_index(field, member, level, field->first + i));
        enum side side = side_of(mask, field, level, i);
        counts[isnan(value) ? SIDES : side]++;
        if (-value > bounds[side][0]) bounds[side][0] = -value;
        if (value > bounds[side][1]) bounds[side][1] = value;
      }
  greatest_over_ranks(ctx, *bounds, 2 * SIDES);
  sum_over_ranks(ctx, counts, SIDES + 1);

  struct sides sides = {.masked = counts[SIDES]};
  for (enum side side = ZERO; side < SIDES; side++)
    sides.of[side] = (struct extremes){-bounds[side][0], bounds[side][1], counts[side]};
  return sides;
}

/* Whether one side holds a single value, while the other varies. */
static bool is_filled(struct sides sides, enum side side) {
  struct extremes own = sides.of[side];
  struct extremes other = sides.of[!side];
  return own.count && other.count && own.least == own.greatest && other.least < other.greatest;
}

/* The side of the mask on which the variable has no values, or SIDES if that cannot be told. */
static enum side land_side(const struct variable *variable, const struct variable *mask, struct sides sides) {
  if (marks_sea(mask) && !is_atmospheric(variable)) return ZERO;
  if (marks_land(mask) && is_oceanic(variable)) return NONZERO;
  if (sides.masked) return SIDES;
  return is_filled(sides, ZERO) ? ZERO : is_filled(sides, NONZERO) ? NONZERO : SIDES;
}

static bool find_land_of(struct context *ctx, struct analysis *analysis, struct variable *variable,
                         struct candidates *candidates) {
  if (!add_candidates(ctx, &analysis->ensemble, variable, candidates)) return false;
  const char *undecided = NULL;
  for (int64_t c = 0; c < candidates->count; c++) {
    const struct candidate *candidate = &candidates->items[c];
    if (!are_alike_in_shape(candidate->like, variable)) continue;
    struct sides sides = compare_sides(ctx, &candidate->mask->state, &variable->state);
    enum side land = land_side(variable, candidate->mask, sides);
    if (land == SIDES) {
      bool divides = sides.of[ZERO].count && sides.of[NONZERO].count && !sides.masked;
      if (divides && is_one_of(candidate->mask->name, "mask") && !is_atmospheric(variable))
        undecided = candidate->mask->name;
      continue;
    }
    add_rule(ctx, &analysis->masks, variable, NULL);
    analysis->masks.items[analysis->masks.count - 1].values = candidate->hiding[land];
    apply_mask(ctx, &candidate->hiding[land], variable);
    variable->has_mask = true;
    return true;
  }
  return !undecided || fail(ctx,
                            "the files have the array %s, but %s has values on both sides of it; set Ensemble/Mask to "
                            "%s if it is 0 on land, or to None",
                            undecided, variable->name, undecided);
}

/* ---- Land without a mask ---- */

/* Whether a variable has nothing masked, and is exactly 0 in all members in some cells but not in all. */
static bool has_patches_of_zeros(struct context *ctx, const struct field *field) {
  enum { ZEROS, OTHERS, MASKED, TALLIES };
  int64_t tallies[TALLIES] = {0};
  int64_t rows = field->levels * field->count;
  for (int64_t row = 0; row < rows; row++) {
    int64_t member = 0;
    while (member < field->members && field_value(field, member * rows + row) == 0) member++;
    tallies[isnan(field_value(field, row)) ? MASKED : member == field->members ? ZEROS : OTHERS]++;
  }
  sum_over_ranks(ctx, tallies, TALLIES);
  return tallies[ZEROS] && tallies[OTHERS] && !tallies[MASKED];
}

/* The sea's temperature and salinity are nowhere exactly 0 in all members. A velocity or the ice may be, so all the
 * variables that should have had a mask must show it. */
static bool check_unmasked_land(struct context *ctx, const struct analysis *analysis) {
  const struct variable *first = NULL;
  for (int64_t s = 0; s < analysis->state_count; s++) {
    const struct variable *variable = analysis->states[s].variable;
    const char *mask = setting_text(ctx, analysis->settings, mask_key(ctx, analysis, variable));
    bool is_sea_water = is_one_of(variable->physics.name, "sea temperature|salinity");
    if (variable->has_mask || is_one_of(mask, "None") || !(mask || is_sea_water)) continue;
    if (!has_patches_of_zeros(ctx, &variable->state)) return true;
    if (!first) first = variable;
  }
  if (!first) return true;

  const char *mask = setting_text(ctx, analysis->settings, mask_key(ctx, analysis, first));
  return fail(
      ctx,
      "%s is 0 in all members in some cells, which may be land, and the files lack %s; set Ensemble/Grid File to a "
      "file with it, or Missing Value to 0, or Ensemble/Mask to None if there is no land",
      first->name, mask ? format(ctx, "the means for its mask, %s", mask) : "a mask");
}

bool find_land(struct context *ctx, struct analysis *analysis) {
  struct candidates candidates = {0};
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    struct variable *variable = analysis->ensemble.variables[v];
    if (!is_field_of_members(variable) || variable->has_mask) continue;
    if (is_one_of(setting_text(ctx, analysis->settings, mask_key(ctx, analysis, variable)), "None")) continue;
    if (!find_land_of(ctx, analysis, variable, &candidates)) return false;
  }
  return check_unmasked_land(ctx, analysis);
}
