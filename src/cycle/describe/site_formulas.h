/* The formulas that depend on each observation: operators that read its own columns, and the predictors of its bias. */
#ifndef KAIROS_DESCRIBE_SITE_FORMULAS_H
#define KAIROS_DESCRIBE_SITE_FORMULAS_H

#include "describe/matches.h"

/* Lets formulas name the columns of `Observations/Metadata`. Refuses a user's formula that names a column of text. */
bool admit_columns(struct context *ctx, const struct table *table, struct scope *scope);

/* Gives each kind the predictors of its bias, and notes the columns that its formulas read. */
bool find_site_formulas(struct context *ctx, struct scope *scope, struct matches *matches);

#endif
