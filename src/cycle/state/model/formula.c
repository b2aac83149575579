#include "state/model/formula.h"

#include <math.h>
#include <muParserDLL.h>
#include <string.h>

#include "state/model/seawater.h"
#include "state/model/vertical.h"
#include "support/locks.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_." /* as in ICON's qv.TL1 */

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

/* FORMULA if it is none of those. */
static enum operation operation_named(const char *name) {
  for (int operation = LEVEL_NUMBER; operation < LENGTH(operation_names); operation++)
    if (same_text(name, operation_names[operation])) return operation;
  return FORMULA;
}

struct bindings {
  int count;
  struct binding *items;
};

static void bind(struct context *ctx, struct bindings *bindings, struct binding binding) {
  bindings->items = make_room(ctx, bindings->items, bindings->count, sizeof binding);
  bindings->items[bindings->count++] = binding;
}

static bool look_up_name(struct context *ctx, struct scope *scope, struct bindings bindings, const char *name,
                         struct quantity **found) {
  for (int b = 0; b < bindings.count; b++)
    if (same_text(bindings.items[b].name, name)) return *found = bindings.items[b].quantity, true;
  enum operation operation = operation_named(name);
  if (operation == FORMULA || operation >= COLUMN_SUM) return find_quantity(ctx, scope, name, found);
  *found = new_quantity(ctx, scope, operation, NULL, 0);
  return true;
}

/* ---- Functions of whole columns ---- */

static bool find_downward(struct context *ctx, struct scope *scope, struct quantity *of, struct quantity **found) {
  struct vertical_coordinate coordinate = {0};
  for (int p = 0; p < LENGTH(preferred_verticals); p++) {
    enum vertical kind = preferred_verticals[p];
    if (!find_vertical(ctx, scope, of, kind, &coordinate)) return false;
    if (coordinate.levels) return apply_formula(ctx, scope, kind == HEIGHT ? "-x" : "x", coordinate.levels, found);
  }
  scope->missing = "a vertical coordinate";
  return true;
}

static bool apply_to_column(struct context *ctx, struct scope *scope, enum operation operation,
                            struct quantity *argument, struct quantity **found) {
  struct quantity *operands[2] = {argument, NULL};
  bool oriented = operation >= TOP;
  *found = oriented && argument->levels == 1 ? argument : NULL;
  if (*found) return true;
  if (argument->levels == 1 && operation >= MIDPOINTS && operation <= INTERFACES)
    return fail(ctx, "%s() needs two levels or more", operation_names[operation]);
  if (oriented && !find_downward(ctx, scope, argument, &operands[1])) return false;
  if (!oriented || operands[1]) *found = new_quantity(ctx, scope, operation, operands, 1 + oriented);
  return true;
}

/* Puts a bound name in the place of each call of such a function. `*rest` becomes NULL if the files lack a name. */
static bool take_out_calls(struct context *ctx, struct scope *scope, const char *text, struct bindings *bindings,
                           const char **rest) {
  *rest = "";
  while (*text) {
    size_t length = larger(1, (int64_t)strspn(text, NAME_CHARACTERS));
    const char *word = format(ctx, "%.*s", (int)length, text), *open = text + length + strspn(text + length, " ");
    text += length;
    if (operation_named(word) >= COLUMN_SUM && *open == '(') {
      text = open + 1;
      for (int depth = 1; depth > 0; text++) {
        if (!*text) return fail(ctx, "the bracket after %s is never closed", word);
        depth += (*text == '(') - (*text == ')');
      }
      struct quantity *call;
      if (!parse_formula(ctx, scope, format(ctx, "%.*s", (int)(text - open - 2), open + 1), bindings->items,
                         bindings->count, &call) ||
          (call && !apply_to_column(ctx, scope, operation_named(word), call, &call)))
        return false;
      if (!call) return *rest = NULL, true;
      bind(ctx, bindings, (struct binding){word = format(ctx, "_call%d", bindings->count), call});
    }
    *rest = format(ctx, "%s%s", *rest, word);
  }
  return true;
}

/* ---- All else ---- */

static double known(double value, double otherwise) { return isnan(value) ? otherwise : value; }

static void release_parser(void *what) {
  struct evaluator *evaluator = what;
  take_lock(MUPARSER_LOCK);
 if (evaluator->parser) mupRelease(evaluator->parser);
 drop_lock(MUPARSER_LOCK);
  evaluator->parser = NULL;
}

void release_evaluator(struct evaluator *evaluator) { release_parser(evaluator); }

static struct evaluator *new_parser(struct context *ctx, const char *text) {
  struct evaluator *evaluator = allocate(ctx, 1, sizeof *evaluator);
  close_later(ctx, release_parser, evaluator);
  muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
  evaluator->parser = parser;
  mupDefineNameChars(parser, NAME_CHARACTERS);
  mupDefineConst(parser, "nan", NAN);
  mupDefineFun2(parser, "known", known, 1);
  mupDefineFun2(parser, "pressure_at_depth", pressure_at_depth, 1);
  mupDefineFun3(parser, "in_situ_temperature", in_situ_temperature, 1);
  mupSetExpr(parser, text);
  return evaluator;
}

/* Evaluating the formula once turns it into byte code. Returns how many results it has. */
static int bind_arguments(struct context *ctx, struct evaluator *evaluator, struct names names) {
  evaluator->arguments = allocate(ctx, names.count, sizeof(double));
  for (int64_t i = 0; i < names.count; i++) mupDefineVar(evaluator->parser, names.items[i], &evaluator->arguments[i]);
  int results = 0;
  mupEvalMulti(evaluator->parser, &results);
  return results;
}

struct evaluator *new_evaluator(struct context *ctx, const struct quantity *formula) {
  take_lock(MUPARSER_LOCK);
 struct evaluator *evaluator = new_parser(ctx, formula->text);
 bind_arguments(ctx, evaluator, formula->argument_names);
 drop_lock(MUPARSER_LOCK);
  return evaluator;
}

static bool assigns(const char *text) {
  for (const char *at = text; (at = strchr(at, '=')); at++)
    if (at[1] != '=' && (at == text || !strchr("=<>!", at[-1]))) return true;
  return false;
}

/* Interfaces that meet layers are averaged to those. */
static bool align_levels(struct context *ctx, struct scope *scope, struct names names, struct quantity **operands) {
  int64_t fewest = -1;
  for (int64_t i = 0; i < names.count; i++)
    if (operands[i]->levels > 1 && (fewest < 0 || operands[i]->levels < operands[fewest]->levels)) fewest = i;
  for (int64_t i = 0; i < names.count && fewest >= 0; i++) {
    int64_t more = operands[i]->levels - operands[fewest]->levels;
    if (more == 1) operands[i] = new_quantity(ctx, scope, MIDPOINTS, &operands[i], 1);
    if (more > 1)
      return fail(ctx, "%s has %lld levels, but %s has %lld", names.items[i], (long long)operands[i]->levels,
                  names.items[fewest], (long long)operands[fewest]->levels);
  }
  return true;
}

/* In the order of the text, so that the first gives the formula its grid. */
static struct names names_in(struct context *ctx, muParserHandle_t parser, const char *text) {
  struct names sorted = {0}, names = {0};
  for (int i = 0, count = mupGetExprVarNum(parser); i < count; i++) {
    const char *name = NULL;
    mupGetExprVar(parser, i, &name, &(double *){NULL});
    add_name(ctx, &sorted, format(ctx, "%s", name));
  }
  for (size_t length; *text; text += length) {
    length = larger(1, (int64_t)strspn(text, NAME_CHARACTERS));
    const char *word = format(ctx, "%.*s", (int)length, text);
    if (find_name(sorted, word) >= 0 && find_name(names, word) < 0) add_name(ctx, &names, word);
  }
  return names;
}

static bool compile(struct context *ctx, struct scope *scope, const char *text, struct bindings bindings,
                    struct quantity **found) {
  if (assigns(text)) return fail(ctx, "it has a single '='; write '==' to compare");
  struct evaluator *evaluator = new_parser(ctx, text);
  muParserHandle_t parser = evaluator->parser;
  struct names names = names_in(ctx, parser, text);
  if (mupError(parser)) return fail(ctx, "%s", mupGetErrorMsg(parser));
  struct quantity **operands = allocate(ctx, names.count + 1, sizeof(struct quantity *));
  for (int64_t i = 0; i < names.count; i++) {
    if (!look_up_name(ctx, scope, bindings, names.items[i], &operands[i])) return false;
    if (!operands[i]) return true;
  }
  if (names.count == 1 && same_text(names.items[0], trim(format(ctx, "%s", text)))) return *found = operands[0], true;
  if (!align_levels(ctx, scope, names, operands)) return false;
  struct quantity *formula = new_quantity(ctx, scope, FORMULA, operands, (int)names.count);
  formula->text = format(ctx, "%s", text);
  formula->argument_names = names;
  int results = bind_arguments(ctx, evaluator, names);
  if (mupError(parser)) return fail(ctx, "%s", mupGetErrorMsg(parser));
  release_evaluator(evaluator);
  *found = formula;
  return results == 1 || fail(ctx, "it has a comma outside a function; numbers take a decimal point");
}

bool parse_formula(struct context *ctx, struct scope *scope, const char *text, const struct binding *bindings,
                   int count, struct quantity **found) {
  struct bindings all = {0};
  const char *rest;
  *found = NULL;
  if (strlen(text) > MOST_BYTES) return fail(ctx, "a formula may have %d bytes at most", MOST_BYTES);
  for (int b = 0; b < count; b++) bind(ctx, &all, bindings[b]);
  return (take_out_calls(ctx, scope, text, &all, &rest) && (!rest || compile(ctx, scope, rest, all, found))) ||
         fail(ctx, "in '%s': %s", text, ctx->message);
}

bool apply_formula(struct context *ctx, struct scope *scope, const char *text, struct quantity *x,
                   struct quantity **found) {
  return parse_formula(ctx, scope, text, &(struct binding){"x", x}, 1, found);
}

double evaluate_formula(const struct evaluator *evaluator) { return mupEval(evaluator->parser); }
