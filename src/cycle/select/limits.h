/* Observed values that lie far beyond the physical limits of their quantity. */
#ifndef KAIROS_SELECT_LIMITS_H
#define KAIROS_SELECT_LIMITS_H

#include "select/candidates.h"

void flag_impossible_values(struct context *ctx, const struct candidates *candidates);

#endif
