#include "state/model/quantity.h"

#include <fnmatch.h>
#include <string.h>

#include "state/model/formula.h"
#include "state/model/vertical.h"
#include "support/units.h"

enum { MOST_NESTED = 24 };

struct quantity *recall(const struct scope *scope, const char *name) {
  int64_t index = find_name(scope->known_names, name);
  return index < 0 ? NULL : scope->known[index];
}

void remember(struct context *ctx, struct scope *scope, const char *name, struct quantity *quantity) {
  scope->known = make_room(ctx, scope->known, scope->known_names.count, sizeof(struct quantity *));
  scope->known[scope->known_names.count] = quantity;
  add_name(ctx, &scope->known_names, name);
}

static void add_variable_to(struct context *ctx, struct quantity *quantity, struct variable *variable) {
  for (int64_t v = 0; v < quantity->variable_count; v++)
    if (quantity->variables[v] == variable) return;
  quantity->variables = make_room(ctx, quantity->variables, quantity->variable_count, sizeof(struct variable *));
  quantity->variables[quantity->variable_count++] = variable;
}

static int64_t levels_after(enum operation operation, int64_t levels) {
  if (operation < COLUMN_SUM) return levels;
  if (operation == RUNNING_SUM || operation == INTERFACES) return levels + 1;
  return operation == MIDPOINTS || operation == DIFFERENCES ? levels - 1 : 1;
}

struct quantity *new_quantity(struct context *ctx, struct scope *scope, enum operation operation,
                              struct quantity *const *operands, int count) {
  struct quantity *quantity = allocate(ctx, 1, sizeof *quantity);
  *quantity =
      (struct quantity){operation,
                        .levels = 1,
                        .operand_count = count,
                        .operands = allocate(ctx, count, sizeof(struct quantity *)),
                        .by_cell = operation == CELL_LATITUDE || operation == EASTWARD || operation == NORTHWARD,
                        .by_level_number = operation == LEVEL_NUMBER,
                        .by_site = operation == SITE_HEIGHT};
  for (int i = 0; i < count; i++) {
    struct quantity *operand = quantity->operands[i] = operands[i];
    if (!quantity->grid) quantity->grid = operand->grid;
    quantity->levels = larger(quantity->levels, operand->levels);
    quantity->by_member |= operand->by_member;
    quantity->by_cell |= operand->by_cell;
    quantity->by_level_number |= operand->by_level_number && operation < COLUMN_SUM;
    quantity->by_site |= operand->by_site;
    for (int64_t v = 0; v < operand->variable_count; v++) add_variable_to(ctx, quantity, operand->variables[v]);
  }
  if (operation != FORMULA && count) quantity->units = operands[0]->units;
  quantity->levels = levels_after(operation, quantity->levels);
  (void)scope;
  return quantity;
}

struct quantity *quantity_of(struct context *ctx, struct scope *scope, struct variable *variable) {
  struct quantity *quantity = allocate(ctx, 1, sizeof *quantity);
  *quantity = (struct quantity){STORED,
                                variable->name,
                                variable->units,
                                variable->grid,
                                levels_in_formulas(variable),
                                .by_member = variable->by_member,
                                .by_cell = variable->grid != NULL};
  add_variable_to(ctx, quantity, variable);
  (void)scope;
  return quantity;
}

bool convert_quantity(struct context *ctx, struct scope *scope, struct quantity *given, const char *units,
                      struct quantity **found) {
  struct conversion conversion = {1, 0};
  const char *own = stated_units(given->units);
  bool salinity = is_one_of(units, "psu") && is_salinity_unit(own);
  *found = given;
  if (!salinity && !find_conversion(ctx, own, units, &conversion))
    return fail(ctx, "%s: %s", given->name, ctx->message);
  if (conversion.scale == 1 && conversion.offset == 0) return true;
  return apply_formula(ctx, scope, format(ctx, "x * %.17g + %.17g", conversion.scale, conversion.offset), given, found);
}

void require_quantity(const struct quantity *quantity) {
  for (int64_t v = 0; quantity && v < quantity->variable_count; v++)
    if (quantity->variables[v]->use == UNUSED) quantity->variables[v]->use = READ;
}

bool draws_on(const struct quantity *quantity, enum use use) {
  for (int64_t v = 0; v < quantity->variable_count; v++)
    if (quantity->variables[v]->use == use) return true;
  return false;
}

/* ---- By name ---- */

static struct quantity *labelled(struct context *ctx, const struct quantity *quantity, const char *name,
                                 const char *units) {
  struct quantity *copy = allocate(ctx, 1, sizeof *copy); 
  *copy = *quantity;
  copy->name = name;
  if (units) copy->units = units;
  return copy;
}

static bool try_formulas(struct context *ctx, struct scope *scope, const struct reference *setting, const char *units,
                         struct quantity **found) {
  const char *key = setting->key;
  struct names formulas = setting->texts;
  const char *missing = NULL;
  *found = NULL;
  for (int64_t f = 0; f < formulas.count && !*found; f++) {
    if (!parse_formula(ctx, scope, formulas.items[f], NULL, 0, found)) return fail(ctx, "%s: %s", key, ctx->message);
    /* A name in other units is converted, and one in units of another kind is not what is sought. */
    if (*found && (*found)->name && !convert_quantity(ctx, scope, *found, units, found)) {
      scope->missing = format(ctx, "%s in %s", formulas.items[f], units);
      *found = NULL;
    }
    if (!missing) missing = scope->missing;
  }
  if (!*found && missing) scope->missing = missing;
  return true;
}

bool find_formula(struct context *ctx, struct scope *scope, const struct reference *setting, struct quantity **found) {
  return try_formulas(ctx, scope, setting, NULL, found);
}

bool find_derived(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  const struct derived_config *derived = config_of_derived(scope->config, name);
  *found = NULL;
  if (!derived || !derived->formulas.texts.count) return true;
  const char *key = derived->formulas.key;
  const char *units = derived->units;
  *found = recall(scope, key);
  if (*found) return true;
  if (find_name(scope->being_found, name) >= 0) return true; /* within its own formula, it is the files' variable */
  if (scope->being_found.count == MOST_NESTED) return fail(ctx, "formulas are nested more than %d deep", MOST_NESTED);
  add_name(ctx, &scope->being_found, name);
  bool ok = try_formulas(ctx, scope, &derived->formulas, units, found);
  scope->being_found.count--;
  if (ok && *found) remember(ctx, scope, key, *found = labelled(ctx, *found, name, units));
  return ok;
}

static bool find_component(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  const char *suffix = strrchr(name, '_');
  bool north = same_text(suffix, "_north");
  struct quantity *parts[2]; /* the one whose grid it is evaluated on comes first */
  if (!north && !same_text(suffix, "_east")) return true;
  const char *section = format(ctx, "Vectors/%.*s", (int)(suffix - name), name);
  const struct vector_config *vector = config_of_vector(scope->config, section + strlen("Vectors/"));
  if (!vector || find_name(scope->being_found, section) >= 0) return true;
  add_name(ctx, &scope->being_found, section);
  bool ok = find_formula(ctx, scope, &vector->x, &parts[north]) && find_formula(ctx, scope, &vector->y, &parts[!north]);
  scope->being_found.count--;
  if (!ok || !parts[0] || !parts[1]) return ok;
  if (!parts[0]->grid || !parts[1]->grid || parts[0]->levels != parts[1]->levels)
    return fail(ctx, "%s: X and Y must each lie on a grid, and have the same levels", section);
  if (!convert_quantity(ctx, scope, parts[1], stated_units(parts[0]->units), &parts[1])) return false;
  *found = new_quantity(ctx, scope, north ? NORTHWARD : EASTWARD, parts, 2);
  (*found)->name = name;
  return true;
}

static bool find_reference_coordinate(struct context *ctx, struct scope *scope, const char *name,
                                      struct quantity **found) {
  for (enum vertical kind = PRESSURE; kind < VERTICALS && scope->reference; kind++) {
    struct vertical_coordinate coordinate;
    const struct derived_config *derived = config_of_derived(scope->config, name);
    if (!same_text(name, vertical_name(kind)) || (derived && derived->formulas.texts.count)) continue;
    if (!find_vertical(ctx, scope, quantity_of(ctx, scope, scope->reference), kind, &coordinate)) return false;
    if (coordinate.levels) *found = labelled(ctx, coordinate.levels, name, vertical_units(kind));
  }
  return true;
}

bool find_quantity(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  struct variable *variable = NULL;
  scope->missing = name;
  if (!find_derived(ctx, scope, name, found) || (!*found && !find_component(ctx, scope, name, found))) return false;
  const char *missing = scope->missing;
  if (!*found && !scope->find_variable(ctx, scope->owner, name, &variable)) return false;
  if (variable) *found = quantity_of(ctx, scope, variable);
  if (!*found && !find_reference_coordinate(ctx, scope, name, found)) return false;
  scope->missing = *found ? NULL : missing;
  return true;
}

const char *observed_as(const struct config *config, const char *name) {
  struct names derived = config->derived_names.names;
  for (int64_t d = 0; d < derived.count; d++) {
    struct names patterns = config->derived[d].observed_as;
    for (int64_t p = 0; p < patterns.count; p++)
      if (fnmatch(patterns.items[p], name, 0) == 0) return derived.items[d];
  }
  return NULL;
}
