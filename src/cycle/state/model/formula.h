/* Formulas; doc/presets.md has their language. muParser evaluates all but the functions of whole columns. */
#ifndef KAIROS_FORMULA_H
#define KAIROS_FORMULA_H

#include "state/model/quantity.h"

/* A name that outranks the scope's. */
struct binding {
  const char *name;
  struct quantity *quantity;
};

/* `*found` becomes NULL, with no failure, if the files lack a name. A lone name gives its own quantity. */
bool parse_formula(struct context *ctx, struct scope *scope, const char *text, const struct binding *bindings,
                   int count, struct quantity **found);

/* For a formula of x alone. */
bool apply_formula(struct context *ctx, struct scope *scope, const char *text, struct quantity *x,
                   struct quantity **found);

/* A formula that is ready to be evaluated. Each thread needs its own. */
struct evaluator {
  void *parser;
  double *arguments; /* the caller sets one for each of the formula's operands */
};

struct evaluator *new_evaluator(struct context *ctx, const struct quantity *formula);
void release_evaluator(struct evaluator *evaluator);
double evaluate_formula(const struct evaluator *evaluator);

#endif
