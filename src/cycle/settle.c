/* Chooses the vertical coordinate of the localization, and completes its settings from what the files say. */
#include <string.h>

#include "analysis.h"
#include "grid/levels.h"
#include "state/files/members.h"
#include "state/model/formula.h"
#include "support/units.h"

bool is_logarithmic(struct context *ctx, const struct analysis *analysis, const struct observable *observable,
                    enum vertical kind) {
  const struct variable *source = observable ? level_source(observable->quantity) : NULL;
  if (kind == analysis->axis && !setting_is(ctx, analysis->settings, "Localization/Vertical Scale", "Auto"))
    return setting_is(ctx, analysis->settings, "Localization/Vertical Scale", "Logarithmic");
  return kind == PRESSURE || (kind == ON_LEVELS && source && source->axis.measures == PRESSURE);
}

bool check_axis(struct context *ctx, const struct variable *variable) {
  const struct array *array = variable->storage->array;
  if (variable->level_count == 1) return true;
  if (!variable->axis.values)
    return fail(
        ctx,
        "%s: the dimension %s of %s has no coordinate; set Ensemble/Model, name one third in Ensemble/Coordinates, or "
        "define pressure, height or depth under Derived",
        array->path, array->dimensions[variable->storage->layout.place[LEVEL]], variable->name);
  return is_monotonic(variable->axis.values, variable->level_count) ||
         fail(ctx, "%s: the levels %s neither ascend nor descend", array->path, variable->axis.name);
}

/* ---- The vertical coordinate ---- */

static bool has_vertical_cutoff(struct context *ctx, const kairos_parameters *settings) {
  struct names types = setting_list(ctx, settings, "Observation Types");
  for (int64_t t = 0; t < types.count; t++)
    if (setting_text(ctx, settings, type_key(ctx, types.items[t], "Vertical Cutoff"))) return true;
  return setting_text(ctx, settings, "Localization/Vertical Cutoff") != NULL;
}

static bool has_physical_coordinate(const struct observable *observable) {
  return observable->verticals[PRESSURE].levels || observable->verticals[HEIGHT].levels ||
         observable->verticals[DEPTH].levels;
}

/* How well a variable serves as the reference for the vertical. */
enum fitness { FLAT, BARE_LEVELS, ONE_LEVEL, ONE_PHYSICAL_LEVEL, AXIS, PHYSICAL_LEVELS };

static enum fitness fitness_of(const struct observable *observable) {
  bool has_levels = observable->quantity->levels > 1;
  if (has_physical_coordinate(observable)) return has_levels ? PHYSICAL_LEVELS : ONE_PHYSICAL_LEVEL;
  if (observable->verticals[ON_LEVELS].levels) return has_levels ? AXIS : ONE_LEVEL;
  return has_levels ? BARE_LEVELS : FLAT;
}

static bool find_reference(struct context *ctx, struct analysis *analysis) {
  enum fitness best = FLAT;
  for (int64_t s = 0; s < analysis->state_count && best != PHYSICAL_LEVELS; s++) {
    struct quantity *quantity = quantity_of(ctx, &analysis->ensemble.scope, analysis->states[s].variable);
    struct observable *observable;
    if (!describe_observable(ctx, analysis, quantity, &observable)) return false;
    if (fitness_of(observable) <= best) continue;
    best = fitness_of(observable);
    analysis->reference = observable;
  }
  return true;
}

static enum vertical asked_axis(struct context *ctx, const kairos_parameters *settings) {
  enum vertical kind = ON_LEVELS;
  while (kind < VERTICALS &&
         !is_one_of(setting_text(ctx, settings, "Localization/Vertical Coordinate"), vertical_name(kind)))
    kind++;
  return kind;
}

/* Whether the levels' own axis says all that the coordinate does, for all variables. */
static bool is_own_axis_enough(const struct analysis *analysis, const struct vertical_coordinate *coordinate) {
  if (coordinate->axis_factor == 0 || coordinate->ground) return false;
  const char *units = level_source(analysis->reference->quantity)->axis.units;
  for (int64_t s = 0; s < analysis->state_count; s++) {
    const struct variable *variable = analysis->states[s].variable;
    if (!variable->axis.values && variable->level_count == 1) continue;
    if (!variable->axis.values || variable->axis.formula_terms || !same_text(variable->axis.units, units)) return false;
  }
  return true;
}

static enum vertical automatic_axis(const struct analysis *analysis) {
  for (int p = 0; p < LENGTH(preferred_verticals); p++) {
    const struct vertical_coordinate *coordinate = &analysis->reference->verticals[preferred_verticals[p]];
    if (coordinate->levels) return is_own_axis_enough(analysis, coordinate) ? ON_LEVELS : coordinate->kind;
  }
  return ON_LEVELS;
}

static bool choose_axis(struct context *ctx, struct analysis *analysis) {
  const struct observable *reference = analysis->reference;
  enum vertical asked = asked_axis(ctx, analysis->settings);
  bool is_available = asked == ON_LEVELS || (asked < VERTICALS && reference->verticals[asked].levels);
  analysis->axis = is_available ? asked : automatic_axis(analysis);
  if (is_available || asked == VERTICALS || !analysis->vertical) return true;

  const char *missing = reference->missing[asked];
  return fail(ctx, "Localization/Vertical Coordinate: %s has no %s%s; choose another, or define Derived/%s",
              reference->name, vertical_name(asked), missing ? format(ctx, ", for want of %s", missing) : "",
              vertical_name(asked));
}

/* A quantity that grows from the reference's farthest level towards the surface; NULL if the direction is unknown. */
static bool find_way_to_surface(struct context *ctx, struct analysis *analysis, struct quantity **growing) {
  struct scope *scope = &analysis->ensemble.scope;
  const struct vertical_coordinate *verticals = analysis->reference->verticals;
  *growing = NULL;
  if (verticals[DEPTH].levels) return apply_formula(ctx, scope, "-x", verticals[DEPTH].levels, growing);
  if (verticals[PRESSURE].levels && analysis->axis != HEIGHT)
    return apply_formula(ctx, scope, "x", verticals[PRESSURE].levels, growing);
  if (verticals[HEIGHT].levels) return apply_formula(ctx, scope, "-x", verticals[HEIGHT].levels, growing);

  const struct variable *source = level_source(analysis->reference->quantity);
  const char *name = source && source->axis.standard_name ? source->axis.standard_name : "";
  if (!verticals[ON_LEVELS].levels || !strstr(name, "sigma")) return true;
  return apply_formula(ctx, scope, strstr(name, "ocean") ? "-abs(x)" : "x", verticals[ON_LEVELS].levels, growing);
}

/* The surface is that of the sea, or the ground, or else the level that is nearest to it. */
static bool find_surface(struct context *ctx, struct analysis *analysis) {
  struct scope *scope = &analysis->ensemble.scope;
  const struct vertical_coordinate *coordinate = &analysis->reference->verticals[analysis->axis];
  const struct vertical_coordinate *depth = &analysis->reference->verticals[DEPTH];
  bool starts_at_sea_level = depth->levels && (analysis->axis != ON_LEVELS || depth->axis_factor != 0);
  if (starts_at_sea_level && !is_logarithmic(ctx, analysis, analysis->reference, analysis->axis))
    return parse_formula(ctx, scope, "0", NULL, 0, &analysis->surface);
  if (coordinate->ground && !depth->levels) {
    analysis->surface = coordinate->ground;
    return true;
  }

  struct quantity *operands[2] = {coordinate->levels, NULL};
  if (!find_way_to_surface(ctx, analysis, &operands[1])) return false;
  if (operands[0] && operands[1]) analysis->surface = new_quantity(ctx, scope, BOTTOM, operands, 2);
  return true;
}

static bool settle_vertical(struct context *ctx, struct analysis *analysis) {
  if (!find_reference(ctx, analysis)) return false;
  if (!analysis->reference) {
    if (analysis->vertical) warn(ctx, "no variable has levels, so the Vertical Cutoff has no effect; leave it out");
    return true;
  }
  if (!choose_axis(ctx, analysis) || !find_surface(ctx, analysis)) return false;
  if (!analysis->vertical || analysis->reference->verticals[analysis->axis].levels) return true;
  return check_axis(ctx, level_source(analysis->reference->quantity)) &&
         fail(ctx, "a Vertical Cutoff is set, but the levels of %s have no coordinate", analysis->reference->name);
}

bool settle_localization(struct context *ctx, struct analysis *analysis) {
  kairos_parameters *settings = analysis->settings;
  bool sphere = analysis->ensemble.grids[0]->sphere, local = !setting_is(ctx, settings, "Localization/Taper", "None");
  analysis->vertical = local && has_vertical_cutoff(ctx, settings);
  if (local && !setting_text(ctx, settings, "Localization/Cutoff"))
    return fail(ctx,
                "Localization/Cutoff is not set; it is the distance, in %s, from which an observation has no weight",
                sphere ? "km" : "the units of the coordinates");
  if (!settle_vertical(ctx, analysis)) return false;
  const char *scale = is_logarithmic(ctx, analysis, analysis->reference, analysis->axis) ? "Logarithmic" : "Linear";
  return library_ok(ctx, kairos_parameters_set(settings, "Localization/Geometry", sphere ? "Sphere" : "Cartesian")) &&
         library_ok(ctx, kairos_parameters_set(settings, "Diagnostics", "true")) &&
         (!analysis->vertical ||
          library_ok(ctx, kairos_parameters_set(settings, "Localization/Vertical Scale", scale))) &&
         settle_augmentation(ctx, analysis);
}
