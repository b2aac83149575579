/* The arithmetic of formulas, which muParser does. No other file calls that library. */
#ifndef KAIROS_STATE_EVALUATOR_H
#define KAIROS_STATE_EVALUATOR_H

#include "state/model/expression.h"

/* The length of the name or number that a text begins with, or else 1. */
size_t word_length(const char *text);

/* Lists the names to which a text needs values, each once and in the order of the text. Fails on wrong syntax. */
bool list_arguments(struct context *ctx, const char *text, struct names *names);
/* Fails unless the text gives one number once these names have values. */
bool check_arithmetic(struct context *ctx, const char *text, struct names names);

/* A FORMULA that is ready to be evaluated. Each thread needs its own. */
struct evaluator {
  void *parser;
  double *arguments; /* The caller sets one for each of the formula's operands. */
};

struct evaluator *new_evaluator(struct context *ctx, const struct quantity *formula);
void release_evaluator(struct evaluator *evaluator);
double evaluate_formula(const struct evaluator *evaluator);

#endif
