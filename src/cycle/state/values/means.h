/* Means over a grid's cells that have the same bits on any ranks and with any pieces. */
#ifndef KAIROS_STATE_VALUES_MEANS_H
#define KAIROS_STATE_VALUES_MEANS_H

#include "state/values/store.h"

/* Collective: the mean of each level of a store of one member, over the cells that are not masked; or else NaN. */
double *average_levels(struct context *ctx, const struct store *store);

#endif
