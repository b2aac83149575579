/* Finds any quantity by its name. This is the top of state/model, and ties its parts together in a scope. */
#ifndef KAIROS_STATE_QUANTITY_H
#define KAIROS_STATE_QUANTITY_H

#include "state/model/derived.h"
#include "state/model/formula.h"

/* A scope without a reference variable, and without any columns of observations. */
struct scope new_scope(const struct config *config, variable_finder find_variable, void *owner);

/* The first of these that has the name: a quantity under `Derived`, a component of one under `Vectors`, a variable, and
 * a vertical coordinate of the scope's reference. `*found` becomes NULL, with no failure, if there is none. */
bool find_quantity(struct context *ctx, struct scope *scope, const char *name, struct quantity **found);

#endif
