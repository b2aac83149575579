/* Observations of the same type, variable, place, time and value, and with the same numbers in any columns that their
 * formulas read. They have met on one rank. */
#ifndef KAIROS_SELECT_DUPLICATES_H
#define KAIROS_SELECT_DUPLICATES_H

#include "select/candidates.h"

/* Flags all but the best of each set. */
void flag_duplicates(struct context *ctx, const struct candidates *candidates);

#endif
