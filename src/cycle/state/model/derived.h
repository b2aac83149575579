/* The quantities that the settings define, under `Derived` and `Vectors`.
 *
 * `*found` becomes NULL, with no failure, if there is no such definition or the files lack what it needs. */
#ifndef KAIROS_STATE_DERIVED_H
#define KAIROS_STATE_DERIVED_H

#include "state/model/scope.h"

/* Takes the first of a setting's alternative formulas whose variables are all in the files. */
bool find_formula(struct context *ctx, struct scope *scope, const struct reference *setting, struct quantity **found);

bool find_derived(struct context *ctx, struct scope *scope, const char *name, struct quantity **found);

/* A vector's components are named NAME_east and NAME_north. */
bool find_component(struct context *ctx, struct scope *scope, const char *name, struct quantity **found);

/* The name under `Derived` whose `Observed As` matches this one, or NULL. */
const char *observed_as(const struct config *config, const char *name);

#endif
