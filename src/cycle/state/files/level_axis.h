/* Reads the coordinate along a variable's levels, and works out what it measures. */
#ifndef KAIROS_STATE_LEVEL_AXIS_H
#define KAIROS_STATE_LEVEL_AXIS_H

#include "state/files/inventory.h"

/* Fills in the `axis` of a variable whose coordinates have been found, with any `formula_terms` that go with it. */
bool read_level_axis(struct context *ctx, const struct ensemble *ensemble, struct variable *variable);

#endif
