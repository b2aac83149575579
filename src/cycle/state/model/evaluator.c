/* Checks and evaluates arithmetic through muParser's C interface. */
#include "state/model/evaluator.h"

#include <math.h>
#include <muParserDLL.h>
#include <string.h>

#include "state/model/seawater.h"
#include "support/locks.h"

/* A name may have a dot, as ICON's qv.TL1 does. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

size_t word_length(const char *text) {
  size_t length = strspn(text, NAME_CHARACTERS);
  return length > 0 ? length : 1;
}

static double known(double value, double otherwise) { return isnan(value) ? otherwise : value; }

/* The caller holds muParser's lock. It must allocate nothing while the parser has no closer, since a lack of memory
 * would leak the parser. */
static muParserHandle_t new_parser(const char *text) {
  enum { MAY_BE_FOLDED = 1 }; /* A function of constants may be evaluated once and for all. */
  muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
  mupDefineNameChars(parser, NAME_CHARACTERS);
  mupDefineConst(parser, "nan", NAN);
  mupDefineConst(parser, "_pi", M_PI); /* muParser's own has only 13 digits. */
  mupDefineFun2(parser, "known", known, MAY_BE_FOLDED);
  mupDefineFun2(parser, "pressure_at_depth", pressure_at_depth, MAY_BE_FOLDED);
  mupDefineFun3(parser, "in_situ_temperature", in_situ_temperature, MAY_BE_FOLDED);
  mupSetExpr(parser, text);
  return parser;
}

static bool parser_ok(struct context *ctx, muParserHandle_t parser) {
  return !mupError(parser) || fail(ctx, "%s", mupGetErrorMsg(parser));
}

/* The first evaluation turns the text into byte code. Returns how many results the text has. */
static int compile(muParserHandle_t parser, struct names names, double *arguments) {
  for (int64_t i = 0; i < names.count; i++) mupDefineVar(parser, names.items[i], &arguments[i]);
  int results = 0;
  mupEvalMulti(parser, &results);
  return results;
}

/* ---- Checking a text ---- */

/* muParser would take a single '=' for an assignment. */
static bool assigns(const char *text) {
  for (const char *at = strchr(text, '='); at; at = strchr(at + 1, '=')) {
    bool compares = at[1] == '=' || (at > text && strchr("=<>!", at[-1]));
    if (!compares) return true;
  }
  return false;
}

/* The offset at which a name first stands as a whole word, or -1. */
static int64_t find_word(const char *text, const char *name) {
  size_t length = strlen(name);
  for (const char *at = text; *at; at += word_length(at))
    if (word_length(at) == length && strncmp(at, name, length) == 0) return at - text;
  return -1;
}

/* Sets `is_start` at each offset where an argument first stands. muParser itself lists them by the alphabet. */
static bool mark_arguments(struct context *ctx, const char *text, bool *is_start) {
  take_lock(MUPARSER_LOCK);
  muParserHandle_t parser = new_parser(text);
  int count = mupGetExprVarNum(parser);
  for (int i = 0; i < count; i++) {
    const char *name = NULL;
    double *address = NULL;
    mupGetExprVar(parser, i, &name, &address);
    int64_t offset = name ? find_word(text, name) : -1;
    if (offset >= 0) is_start[offset] = true;
  }
  bool ok = parser_ok(ctx, parser);
  mupRelease(parser);
  drop_lock(MUPARSER_LOCK);
  return ok;
}

bool list_arguments(struct context *ctx, const char *text, struct names *names) {
  if (assigns(text)) return fail(ctx, "it has a single '='; write '==' to compare");

  int64_t length = (int64_t)strlen(text);
  bool *is_start = allocate(ctx, length, sizeof *is_start);
  bool ok = mark_arguments(ctx, text, is_start);
  for (int64_t at = 0; at < length; at++)
    if (is_start[at]) add_name(ctx, names, format(ctx, "%.*s", (int)word_length(text + at), text + at));
  release(is_start);
  return ok;
}

bool check_arithmetic(struct context *ctx, const char *text, struct names names) {
  double *arguments = allocate(ctx, names.count, sizeof *arguments);
  take_lock(MUPARSER_LOCK);
  muParserHandle_t parser = new_parser(text);
  int results = compile(parser, names, arguments);
  bool ok = parser_ok(ctx, parser);
  mupRelease(parser);
  drop_lock(MUPARSER_LOCK);

  release(arguments);
  return ok && (results == 1 || fail(ctx, "it has a comma outside a function; numbers take a decimal point"));
}

/* ---- Evaluating ---- */

static void close_parser(void *what) {
  struct evaluator *evaluator = what;
  if (!evaluator->parser) return;
  take_lock(MUPARSER_LOCK);
  mupRelease(evaluator->parser);
  drop_lock(MUPARSER_LOCK);
  evaluator->parser = NULL;
}

struct evaluator *new_evaluator(struct context *ctx, const struct quantity *formula) {
  struct evaluator *evaluator = allocate(ctx, 1, sizeof *evaluator);
  evaluator->arguments = allocate(ctx, formula->argument_names.count, sizeof *evaluator->arguments);
  close_later(ctx, close_parser, evaluator);

  take_lock(MUPARSER_LOCK);
  evaluator->parser = new_parser(formula->text);
  compile(evaluator->parser, formula->argument_names, evaluator->arguments);
  drop_lock(MUPARSER_LOCK);
  return evaluator;
}

/* The struct itself stays, since the context's closer refers to it. */
void release_evaluator(struct evaluator *evaluator) {
  close_parser(evaluator);
  release(evaluator->arguments);
  evaluator->arguments = NULL;
}

double evaluate_formula(const struct evaluator *evaluator) { return mupEval(evaluator->parser); }
