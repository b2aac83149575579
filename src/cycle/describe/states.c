/* Lists the variables that the filter updates. Those with the same grid and levels share their points. */
#include "describe/states.h"

static bool check_same_units(struct context *ctx, const struct observable *reference, const struct variable *variable) {
  return same_text(variable->axis.units, level_source(reference->quantity)->axis.units) ||
         fail(ctx, "a Vertical Cutoff needs all levels in the same units, but those of %s and %s differ",
              reference->name, variable->name);
}

/* A variable without levels lies at the surface, as do the layers of soil and ice. */
static bool find_levels_of(struct context *ctx, struct scope *scope, const struct vertical_plan *vertical,
                           struct variable *variable, const struct quantity **levels) {
  const struct observable *reference = vertical->reference;
  enum vertical axis = vertical->axis;
  *levels = NULL;
  if (!(vertical->localizes || vertical->uses_gain_form)) return true;
  if (!reference || !reference->verticals[axis].levels) return true;

  struct observable *own;
  if (!describe_observable(ctx, scope, quantity_of(ctx, variable), &own)) return false;
  *levels = own->verticals[axis].levels;
  if (axis == ON_LEVELS && !check_axis(ctx, variable)) return false;
  if (axis == ON_LEVELS && *levels && !check_same_units(ctx, reference, variable)) return false;

  bool has_other_coordinate = own->verticals[PRESSURE].levels || own->verticals[HEIGHT].levels || own->missing[axis];
  if (!*levels && has_other_coordinate && variable->level_count > 1)
    return fail(ctx, "a Vertical Cutoff needs the %s of %s, as it has that of %s; define Derived/%s",
                vertical_name(axis), variable->name, reference->name, vertical_name(axis));
  if (!*levels) *levels = vertical->surface;
  require_quantity(*levels);
  return true;
}

static bool check_edges(struct context *ctx, const struct config *config, const struct variable *variable) {
  if (!config->localization.follows_mesh || variable->grid->kind != UNSTRUCTURED || variable->grid->has_polygons)
    return true;
  return fail(ctx,
              "Localization/Distance is Mesh, but the unstructured grid of %s has no edges; set Ensemble/Connectivity, "
              "or use Direct",
              variable->name);
}

static int64_t enter_set(struct states *states, const struct variable *variable, const struct quantity *levels) {
  for (int64_t s = 0; s < states->set_count; s++)
    if (states->sets[s].variable->grid == variable->grid && states->sets[s].levels == levels) return s;
  states->sets[states->set_count] = (struct point_set){variable, levels, levels ? levels->levels : 1};
  return states->set_count++;
}

bool list_states(struct context *ctx, struct ensemble *ensemble, const struct vertical_plan *vertical,
                 struct states *states) {
  int64_t count = ensemble->variable_count; /* The coordinates' own variables are added behind these. */
  *states = (struct states){.items = allocate(ctx, count, sizeof *states->items),
                            .sets = allocate(ctx, count, sizeof *states->sets)};
  for (int64_t v = 0; v < count; v++) {
    struct variable *variable = ensemble->variables[v];
    const struct quantity *levels;
    if (!is_updated(variable)) continue;
    if (!check_edges(ctx, ensemble->config, variable)) return false;
    if (!find_levels_of(ctx, &ensemble->scope, vertical, variable, &levels)) return false;

    struct state *state = &states->items[states->count++];
    state->variable = variable;
    state->set = enter_set(states, variable, vertical->uses_gain_form ? NULL : levels);
    state->levels = vertical->uses_gain_form ? levels : NULL;
  }
  return true;
}
