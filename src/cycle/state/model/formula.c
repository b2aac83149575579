/* Parses a formula in two steps. Each call of a function of whole columns is parsed by itself, and a name takes its
 * place. What is left is arithmetic on names, which evaluator.h checks. */
#include "state/model/formula.h"

#include <string.h>

#include "support/units.h"

enum { MOST_BYTES = 2000 };

static const char *const operation_names[] = {[LEVEL_NUMBER] = "level_number",
                                              [CELL_LATITUDE] = "latitude",
                                              [SITE_HEIGHT] = "observation_height",
                                              [COLUMN_SUM] = "column_sum",
                                              [RUNNING_SUM] = "running_sum",
                                              [MIDPOINTS] = "midpoints",
                                              [DIFFERENCES] = "differences",
                                              [INTERFACES] = "interfaces",
                                              [FIRST] = "first",
                                              [LAST] = "last",
                                              [TOP] = "top",
                                              [BOTTOM] = "bottom"};

/* The operation that the first `length` bytes of a text name, or else FORMULA. */
static enum operation operation_named(const char *text, size_t length) {
  for (int operation = 0; operation < LENGTH(operation_names); operation++) {
    const char *name = operation_names[operation];
    if (name && strlen(name) == length && strncmp(text, name, length) == 0) return operation;
  }
  return FORMULA;
}

/* ---- Names ---- */

struct bindings {
  int count;
  struct binding *items;
};

static void add_binding(struct context *ctx, struct bindings *bindings, struct binding binding) {
  bindings->items = make_room(ctx, bindings->items, bindings->count, sizeof binding);
  bindings->items[bindings->count++] = binding;
}

static bool look_up_name(struct context *ctx, struct scope *scope, struct bindings bindings, const char *name,
                         struct quantity **found) {
  for (int b = 0; b < bindings.count; b++) {
    if (!same_text(bindings.items[b].name, name)) continue;
    *found = bindings.items[b].quantity;
    return true;
  }

  enum operation operation = operation_named(name, strlen(name));
  if (operation != FORMULA && !takes_whole_column(operation)) {
    *found = new_quantity(ctx, operation, NULL, 0);
    return true;
  }

  if (!scope->find_quantity(ctx, scope, name, found)) return false;
  if (!*found) *found = find_site_column(ctx, scope, name);
  if (*found) scope->missing = NULL;
  return true;
}

/* ---- Functions of whole columns ---- */

/* The top or the bottom, which the argument's vertical coordinate tells apart. */
static bool take_end(struct context *ctx, struct scope *scope, enum operation operation, struct quantity *argument,
                     struct quantity **found) {
  if (argument->levels == 1) {
    *found = argument;
    return true;
  }
  struct quantity *operands[2] = {argument, NULL};
  if (!scope->find_downward(ctx, scope, argument, &operands[1])) return false;
  *found = operands[1] ? new_quantity(ctx, operation, operands, 2) : NULL;
  return true;
}

/* The text of the argument lies from `begin` up to `end`. */
static bool parse_call(struct context *ctx, struct scope *scope, enum operation operation, const char *begin,
                       const char *end, struct bindings bindings, struct quantity **found) {
  char *text = format(ctx, "%.*s", (int)(end - begin), begin);
  struct quantity *argument;
  bool ok = parse_formula(ctx, scope, text, bindings.items, bindings.count, &argument);
  release(text);
  *found = NULL;
  if (!ok || !argument) return ok;

  if (operation == TOP || operation == BOTTOM) return take_end(ctx, scope, operation, argument, found);
  bool takes_neighbors = operation == MIDPOINTS || operation == DIFFERENCES || operation == INTERFACES;
  if (takes_neighbors && argument->levels == 1)
    return fail(ctx, "%s() needs two levels or more", operation_names[operation]);
  *found = new_quantity(ctx, operation, &argument, 1);
  return true;
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing_bracket(const char *open) {
  int depth = 0;
  for (const char *at = open; *at; at++) {
    depth += (*at == '(') - (*at == ')');
    if (depth == 0) return at;
  }
  return NULL;
}

/* Gives the text with a newly bound name in the place of each call. `*rest` becomes NULL if the files lack a name. */
static bool take_out_calls(struct context *ctx, struct scope *scope, const char *text, struct bindings *bindings,
                           char **rest) {
  /* The shortest call, top(x), has six bytes, and its name has fewer than twice as many. */
  char *end = allocate(ctx, 2 * (int64_t)strlen(text) + 1, 1);
  *rest = end;
  while (*text) {
    size_t length = word_length(text);
    enum operation operation = operation_named(text, length);
    const char *open = text + length + strspn(text + length, " ");
    if (!takes_whole_column(operation) || *open != '(') {
      end = mempcpy(end, text, length);
      text += length;
      continue;
    }

    const char *close = closing_bracket(open);
    if (!close) return fail(ctx, "the bracket after %s is never closed", operation_names[operation]);
    struct binding call = {format(ctx, "_call%d", bindings->count), NULL};
    if (!parse_call(ctx, scope, operation, open + 1, close, *bindings, &call.quantity)) return false;
    if (!call.quantity) {
      release(*rest);
      *rest = NULL;
      return true;
    }
    add_binding(ctx, bindings, call);
    end = stpcpy(end, call.name);
    text = close + 1;
  }
  return true;
}

/* ---- Arithmetic ---- */

/* Operands on the interfaces between the layers of another are averaged to those layers. */
static bool align_levels(struct context *ctx, struct names names, struct quantity **operands) {
  int64_t fewest = -1;
  for (int64_t i = 0; i < names.count; i++)
    if (operands[i]->levels > 1 && (fewest < 0 || operands[i]->levels < operands[fewest]->levels)) fewest = i;
  if (fewest < 0) return true;

  for (int64_t i = 0; i < names.count; i++) {
    int64_t more = operands[i]->levels - operands[fewest]->levels;
    if (more > 1)
      return fail(ctx, "%s has %lld levels, but %s has %lld", names.items[i], (long long)operands[i]->levels,
                  names.items[fewest], (long long)operands[fewest]->levels);
    if (more == 1) operands[i] = new_quantity(ctx, MIDPOINTS, &operands[i], 1);
  }
  return true;
}

static bool is_lone_name(const char *text, struct names names) {
  static const char blanks[] = " \t\n\v\f\r";
  if (names.count != 1) return false;
  text += strspn(text, blanks);
  size_t length = strlen(names.items[0]);
  return strncmp(text, names.items[0], length) == 0 && text[length + strspn(text + length, blanks)] == '\0';
}

/* `operands` has room for a quantity for each name. They keep the order of the text, so the first gives the grid. */
static bool combine(struct context *ctx, struct scope *scope, const char *text, struct names names,
                    struct bindings bindings, struct quantity **operands, struct quantity **found) {
  for (int64_t i = 0; i < names.count; i++) {
    if (!look_up_name(ctx, scope, bindings, names.items[i], &operands[i])) return false;
    if (!operands[i]) return true;
  }
  if (is_lone_name(text, names)) {
    *found = operands[0];
    return true;
  }

  if (!align_levels(ctx, names, operands) || !check_arithmetic(ctx, text, names)) return false;
  struct quantity *formula = new_quantity(ctx, FORMULA, operands, (int)names.count);
  formula->text = format(ctx, "%s", text);
  formula->argument_names = names;
  *found = formula;
  return true;
}

static bool parse_arithmetic(struct context *ctx, struct scope *scope, const char *text, struct bindings bindings,
                             struct quantity **found) {
  struct names names = {0};
  if (!list_arguments(ctx, text, &names)) return false;
  struct quantity **operands = allocate(ctx, names.count, sizeof(struct quantity *));
  bool ok = combine(ctx, scope, text, names, bindings, operands, found);
  release((void *)operands);
  return ok;
}

bool parse_formula(struct context *ctx, struct scope *scope, const char *text, const struct binding *bindings,
                   int count, struct quantity **found) {
  *found = NULL;
  if (strlen(text) > MOST_BYTES) return fail(ctx, "a formula may have %d bytes at most", MOST_BYTES);
  struct bindings all = {0};
  for (int b = 0; b < count; b++) add_binding(ctx, &all, bindings[b]);

  char *rest;
  bool ok = take_out_calls(ctx, scope, text, &all, &rest);
  if (ok && rest) ok = parse_arithmetic(ctx, scope, rest, all, found);
  release(rest);
  release(all.items);
  return ok || fail(ctx, "in '%s': %s", text, ctx->message);
}

bool apply_formula(struct context *ctx, struct scope *scope, const char *text, struct quantity *x,
                   struct quantity **found) {
  return parse_formula(ctx, scope, text, &(struct binding){"x", x}, 1, found);
}

bool convert_quantity(struct context *ctx, struct scope *scope, struct quantity *given, const char *units,
                      struct quantity **found) {
  *found = given;
  const char *own = stated_units(given->units);
  if (is_one_of(units, "psu") && is_salinity_unit(own)) return true;

  struct conversion conversion;
  if (!find_conversion(ctx, own, units, &conversion)) return fail(ctx, "%s: %s", given->name, ctx->message);
  if (conversion.scale == 1 && conversion.offset == 0) return true;
  return apply_formula(ctx, scope, format(ctx, "x * %.17g + %.17g", conversion.scale, conversion.offset), given, found);
}
