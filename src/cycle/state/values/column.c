#include "state/values/column.h"

#include "grid/stagger.h"
#include "state/model/formula.h"

enum { EVERY_COLUMN = -1 }; /* the serial of values that do not depend on it */

struct column new_column(struct context *ctx, const struct scope *scope, bool mean) {
  return (struct column){.mean = mean,
                         .width = mean ? 1 : scope->members,
                         .site_height = NAN,
                         .scratch = allocate(ctx, 2 * scope->members, sizeof(double))};
}

void move_column(struct scope *scope, struct column *column, const struct grid *grid, int64_t cell) {
  column->grid = grid, column->cell = cell, column->serial = ++scope->columns, column->other_grid = NULL;
}

void forget_values(const struct quantity *quantity) {
  for (int mean = 0; mean < 2; mean++)
    for (int64_t level = 0; level < quantity->levels; level++) quantity->serials[mean][level] = 0;
  for (int i = 0; i < quantity->operand_count; i++) forget_values(quantity->operands[i]);
}

static void read_cell(const struct field *field, const struct column *column, int64_t level, int64_t cell,
                      double *values) {
  if (field->members == column->width) {
    get_members(field, level, cell, values);
    return;
  }
  double *members = column->scratch, sum = 0;
  get_members(field, level, cell, members);
  for (int64_t m = 1; m < field->members; m++) sum += members[m] - members[0];
  double mean = members[0] + sum / (double)field->members;
  for (int64_t m = 0; m < column->width; m++) values[m] = mean;
}

/* Masked cells of another grid are left out of the average. */
static void read_stored(const struct field *field, struct column *column, int64_t level, double *values) {
  if (!field->grid || field->grid == column->grid) {
    read_cell(field, column, level, field->grid ? column->cell : 0, values);
    return;
  }
  if (column->other_grid != field->grid)
    column->other_cells = staggered_stencil(field->grid, column->grid, column->cell);
  column->other_grid = field->grid;
  double *cell = column->scratch + larger(field->members, column->width), weight = 0;
  for (int64_t m = 0; m < column->width; m++) values[m] = 0;
  for (int c = 0; c < column->other_cells.count; c++) {
    bool wet = true;
    read_cell(field, column, level, column->other_cells.indices[c], cell);
    for (int64_t m = 0; m < column->width; m++) wet &= isfinite(cell[m]) != 0;
    for (int64_t m = 0; m < column->width && wet; m++) values[m] += column->other_cells.weights[c] * cell[m];
    weight += wet * column->other_cells.weights[c];
  }
  for (int64_t m = 0; m < column->width; m++) values[m] /= weight;
}

static int64_t slot_of(const struct quantity *quantity, int64_t level) { return quantity->levels > 1 ? level : 0; }

/* Where a field is masked so is the result, whatever comparisons would make of it. */
static void calculate(const struct quantity *formula, struct column *column, int64_t level, double *values) {
  for (int i = 0; i < formula->operand_count; i++) level_of(formula->operands[i], column, level);
  for (int64_t m = 0; m < column->width; m++) {
    bool masked = false;
    for (int i = 0; i < formula->operand_count; i++) {
      const struct quantity *operand = formula->operands[i];
      formula->arguments[i] = operand->values[column->mean][slot_of(operand, level) * column->width + m];
      masked |= operand->grid && !operand->by_site && isnan(formula->arguments[i]);
    }
    values[m] = masked ? NAN : m > 0 && !formula->by_member ? values[0] : evaluate_formula(formula);
  }
}

/* The components are the vector's projections on the grid's axes, which need not be at right angles. Nothing flows
 * across a coast, so the other component is 0 where it is masked. */
static void turn(const struct quantity *vector, struct column *column, int64_t level, double *values) {
  int own = vector->operation == NORTHWARD;
  double axes[2][2];
  find_directions(column->grid, column->cell, axes);
  const double *first = level_of(vector->operands[0], column, level),
               *other = level_of(vector->operands[1], column, level);
  double area = axes[0][0] * axes[1][1] - axes[0][1] * axes[1][0];
  for (int64_t m = 0; m < column->width; m++)
    values[m] = (first[m] * axes[!own][!own] - (isnan(other[m]) ? 0 : other[m]) * axes[own][!own]) / area;
}

/* The first value from the top, or from the bottom, that is not masked and whose level has not vanished. */
static void take_outermost(const struct quantity *quantity, struct column *column, double *values) {
  const double *downward = levels_of(quantity->operands[1], column);
  int64_t count = quantity->operands[0]->levels, width = column->width;
  for (int64_t m = 0; m < width; m++) {
    int64_t first = 0, last = count - 1;
    while (first < last && isnan(downward[first * width + m])) first++;
    while (first < last && isnan(downward[last * width + m])) last--;
    int step = (downward[first * width + m] <= downward[last * width + m]) == (quantity->operation == TOP) ? 1 : -1;
    values[m] = NAN;
    for (int64_t k = step > 0 ? first : last; k >= first && k <= last && isnan(values[m]); k += step)
      if (!isnan(downward[k * width + m])) values[m] = level_of(quantity->operands[0], column, k)[m];
  }
}

/* `x` and `out` are one member's, with `width` between their levels. */
static void work_along(enum operation operation, const double *x, int64_t count, int64_t width, double *out) {
  out[0] = operation == RUNNING_SUM ? 0 : NAN;
  for (int64_t k = 0, at = 0; k < count; k++, at += width) {
    if (operation == COLUMN_SUM && !isnan(x[at])) out[0] = isnan(out[0]) ? x[at] : out[0] + x[at];
    if (operation == RUNNING_SUM) out[at + width] = out[at] + x[at];
    if (k == 0) continue;
    if (operation == DIFFERENCES) out[at - width] = x[at] - x[at - width];
    if (operation == MIDPOINTS) out[at - width] = (x[at] + x[at - width]) / 2;
    if (operation == INTERFACES) out[at] = (x[at] + x[at - width]) / 2;
  }
  if (operation != INTERFACES) return;
  out[0] = 2 * x[0] - out[width];
  out[count * width] = 2 * x[(count - 1) * width] - out[(count - 1) * width];
}

static void fill(double *values, int64_t count, double value) {
  for (int64_t m = 0; m < count; m++) values[m] = value;
}

/* Returns whether it found all levels, and not just this one. */
static bool evaluate(const struct quantity *quantity, struct column *column, int64_t level, double *values) {
  const struct quantity *operand = quantity->operand_count ? quantity->operands[0] : quantity;
  const double *x;
  double position[2];
  switch (quantity->operation) {
    case STORED: read_stored(&quantity->variables[0]->state, column, slot_of(quantity, level), values); return false;
    case FORMULA: calculate(quantity, column, level, values); return false;
    case EASTWARD:
    case NORTHWARD: turn(quantity, column, level, values); return false;
    case LEVEL_NUMBER: fill(values, column->width, (double)level + 1); return false;
    case SITE_HEIGHT: fill(values, column->width, column->site_height); return false;
    case CELL_LATITUDE:
      cell_position(column->grid, column->cell, position);
      fill(values, column->width, column->grid->sphere ? position[1] : 45);
      return false;
    case FIRST:
    case LAST:
      x = level_of(operand, column, quantity->operation == FIRST ? 0 : operand->levels - 1);
      for (int64_t m = 0; m < column->width; m++) values[m] = x[m];
      return false;
    case TOP:
    case BOTTOM: take_outermost(quantity, column, values); return false;
    default:
      x = levels_of(operand, column);
      for (int64_t m = 0; m < column->width; m++)
        work_along(quantity->operation, x + m, operand->levels, column->width, quantity->values[column->mean] + m);
      return true;
  }
}

const double *level_of(const struct quantity *quantity, struct column *column, int64_t level) {
  int64_t slot = slot_of(quantity, level), *serials = quantity->serials[column->mean];
  int64_t serial = quantity->by_cell ? column->serial : EVERY_COLUMN;
  double *values = quantity->values[column->mean] + slot * column->width;
  if (serials[slot] == serial && !quantity->by_site && !quantity->by_level_number) return values;
  bool all = evaluate(quantity, column, level, values);
  for (int64_t k = all ? 0 : slot; k < (all ? quantity->levels : slot + 1); k++) serials[k] = serial;
  return values;
}

const double *levels_of(const struct quantity *quantity, struct column *column) {
  for (int64_t level = 0; level < quantity->levels; level++) level_of(quantity, column, level);
  return quantity->values[column->mean];
}

struct field evaluate_field(struct context *ctx, struct scope *scope, const struct quantity *quantity,
                            const struct grid *grid, int64_t levels, bool mean, kairos_element element) {
  struct column column = new_column(ctx, scope, mean);
  struct field field = new_field(ctx, grid, column.width, levels, element);
  for (int64_t cell = field.first; cell < field.first + field.count; cell++) {
    move_column(scope, &column, grid, cell);
    for (int64_t level = 0; level < levels; level++) {
      const double *values = level_of(quantity, &column, quantity->levels > 1 ? level % quantity->levels : level);
      for (int64_t m = 0; m < column.width; m++)
        set_field_value(&field, field_index(&field, m, level, cell), values[m]);
    }
  }
  release(column.scratch);
  return field;
}

void want_columns(struct context *ctx, const struct quantity *quantity, const struct grid *grid, int64_t cell) {
  const struct grid *last = NULL;
  struct stencil cells = {0};
  for (int64_t v = 0; quantity && ctx->ranks > 1 && v < quantity->variable_count; v++) {
    struct field *field = &quantity->variables[v]->state;
    if (!field->grid) continue;
    if (field->grid != last)
      cells = field->grid == grid ? stencil_between(cell, cell, 0) : staggered_stencil(field->grid, grid, cell);
    last = field->grid;
    for (int c = 0; c < cells.count; c++) want_column(ctx, field, cells.indices[c]);
  }
}

void want_own_columns(struct context *ctx, const struct quantity *quantity, const struct grid *grid) {
  for (int64_t cell = grid->starts[ctx->rank]; ctx->ranks > 1 && cell < grid->starts[ctx->rank + 1]; cell++)
    want_columns(ctx, quantity, grid, cell);
}
