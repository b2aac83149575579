/* Tries each meaning of a name in turn. */
#include "state/model/quantity.h"

#include "state/model/vertical.h"

struct scope new_scope(const struct config *config, variable_finder find_variable, void *owner) {
  return (struct scope){.config = config,
                        .find_variable = find_variable,
                        .owner = owner,
                        .find_quantity = find_quantity,
                        .find_downward = find_downward};
}

static bool find_stored(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  struct variable *variable = NULL;
  if (!scope->find_variable(ctx, scope->owner, name, &variable)) return false;
  *found = variable ? quantity_of(ctx, variable) : NULL;
  return true;
}

/* Where `Derived` does not define pressure, height or depth, the name means that coordinate of the reference. */
static bool find_reference_coordinate(struct context *ctx, struct scope *scope, const char *name,
                                      struct quantity **found) {
  const struct derived_config *derived = config_of_derived(scope->config, name);
  if (!scope->reference || (derived && derived->formulas.texts.count)) return true;

  for (enum vertical kind = PRESSURE; kind < VERTICALS; kind++) {
    if (!same_text(name, vertical_name(kind))) continue;
    struct vertical_coordinate coordinate;
    if (!find_vertical(ctx, scope, quantity_of(ctx, scope->reference), kind, &coordinate)) return false;
    if (coordinate.levels) *found = labelled(ctx, coordinate.levels, name, vertical_units(kind));
  }
  return true;
}

bool find_quantity(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  scope->missing = name;
  if (!find_derived(ctx, scope, name, found)) return false;
  if (!*found && !find_component(ctx, scope, name, found)) return false;

  /* What a definition lacks tells the user more than that no variable has the name. */
  const char *missing = scope->missing;
  if (!*found && !find_stored(ctx, scope, name, found)) return false;
  if (!*found && !find_reference_coordinate(ctx, scope, name, found)) return false;
  scope->missing = *found ? NULL : missing;
  return true;
}
