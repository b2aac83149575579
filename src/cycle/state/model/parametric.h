/* The parametric vertical coordinates of the CF conventions, such as sigma and hybrid levels. */
#ifndef KAIROS_STATE_PARAMETRIC_H
#define KAIROS_STATE_PARAMETRIC_H

#include "state/model/scope.h"
#include "state/model/vertical_kinds.h"

/* What the parametric coordinate of this standard name gives, or ON_LEVELS if there is none. */
enum vertical parametric_kind(const char *standard_name);

/* Fills in the levels and the ground of `found`, whose kind is set, from an axis that has `formula_terms`. They stay
 * NULL if the axis gives another kind, or if the files lack a term. */
bool find_parametric(struct context *ctx, struct scope *scope, const struct level_axis *axis,
                     struct vertical_coordinate *found);

#endif
