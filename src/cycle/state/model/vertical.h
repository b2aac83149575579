/* Finds the vertical coordinates of a quantity: under `Derived`, from CF's `formula_terms`, or on the axis of its
 * levels, in that order. */
#ifndef KAIROS_STATE_VERTICAL_H
#define KAIROS_STATE_VERTICAL_H

#include "state/model/parametric.h"

/* Where the quantity has no coordinate of this kind, the scope's `missing` says what it lacks, or is NULL. Equal
 * coordinates have one and the same `levels`. */
bool find_vertical(struct context *ctx, struct scope *scope, const struct quantity *of, enum vertical kind,
                   struct vertical_coordinate *found);

/* Any coordinate of the quantity that grows downwards. `*found` becomes NULL, with no failure, if there is none. */
bool find_downward(struct context *ctx, struct scope *scope, const struct quantity *of, struct quantity **found);

#endif
