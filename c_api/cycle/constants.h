/* Gathering an array from the parts that the ranks hold. */
#ifndef KAIROS_CYCLE_CONSTANTS_H
#define KAIROS_CYCLE_CONSTANTS_H

#include "dataset/given.h"

/* Collective. Gives every rank a contiguous copy of the whole array. What no rank holds is NaN there, or 0 in an array
 * of whole numbers. Fails if two ranks hold different values of one element. */
bool gather_constant(struct context *ctx, const struct given_array *array, void **whole);

#endif
