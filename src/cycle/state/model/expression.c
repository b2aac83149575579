/* Builds expressions, and works out their grids, their levels and what their values depend on. */
#include "state/model/expression.h"

static void add_source(struct context *ctx, struct quantity *quantity, struct variable *variable) {
  for (int64_t v = 0; v < quantity->variable_count; v++)
    if (quantity->variables[v] == variable) return;
  quantity->variables =
      make_room(ctx, (void *)quantity->variables, quantity->variable_count, sizeof(struct variable *));
  quantity->variables[quantity->variable_count++] = variable;
}

struct quantity *quantity_of(struct context *ctx, struct variable *variable) {
  struct quantity *quantity = allocate(ctx, 1, sizeof *quantity);
  *quantity = (struct quantity){.operation = STORED,
                                .name = variable->name,
                                .units = variable->units,
                                .grid = variable->grid,
                                .levels = levels_in_formulas(variable),
                                .by_member = variable->by_member,
                                .by_cell = variable->grid != NULL};
  add_source(ctx, quantity, variable);
  return quantity;
}

struct variable *constant_variable(struct context *ctx, const char *name, double *values, int64_t count) {
  struct variable *variable = allocate(ctx, 1, sizeof *variable);
  *variable = (struct variable){.name = name, .members = 1, .level_count = count, .copies = 1, .constants = values};
  return variable;
}

static int64_t levels_after(enum operation operation, int64_t levels) {
  switch (operation) {
    case RUNNING_SUM:
    case INTERFACES: return levels + 1;
    case MIDPOINTS:
    case DIFFERENCES: return levels - 1;
    default: return takes_whole_column(operation) ? 1 : levels;
  }
}

static void add_operand(struct context *ctx, struct quantity *quantity, struct quantity *operand) {
  quantity->operands[quantity->operand_count++] = operand;
  if (!quantity->grid) quantity->grid = operand->grid;
  quantity->levels = larger(quantity->levels, operand->levels);

  quantity->by_member |= operand->by_member;
  quantity->by_cell |= operand->by_cell;
  quantity->by_level_number |= operand->by_level_number && !takes_whole_column(quantity->operation);
  quantity->by_site |= operand->by_site;
  for (int64_t v = 0; v < operand->variable_count; v++) add_source(ctx, quantity, operand->variables[v]);
}

struct quantity *new_quantity(struct context *ctx, enum operation operation, struct quantity *const *operands,
                              int count) {
  struct quantity *quantity = allocate(ctx, 1, sizeof *quantity);
  *quantity =
      (struct quantity){.operation = operation,
                        .levels = 1,
                        .by_cell = operation == CELL_LATITUDE || operation == EASTWARD || operation == NORTHWARD,
                        .by_level_number = operation == LEVEL_NUMBER,
                        .by_site = operation == SITE_HEIGHT || operation == SITE_METADATA,
                        .operands = allocate(ctx, count, sizeof(struct quantity *))};
  for (int i = 0; i < count; i++) add_operand(ctx, quantity, operands[i]);

  if (operation != FORMULA && count > 0) quantity->units = operands[0]->units;
  quantity->levels = levels_after(operation, quantity->levels);
  return quantity;
}

struct quantity *labelled(struct context *ctx, const struct quantity *quantity, const char *name, const char *units) {
  struct quantity *copy = allocate(ctx, 1, sizeof *copy);
  *copy = *quantity;
  copy->name = name;
  if (units) copy->units = units;
  return copy;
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

const struct variable *level_source(const struct quantity *quantity) {
  for (int64_t v = 0; v < quantity->variable_count; v++) {
    const struct variable *variable = quantity->variables[v];
    if (variable->grid && levels_in_formulas(variable) == quantity->levels) return variable;
  }
  return NULL;
}
