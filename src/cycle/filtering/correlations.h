/* Correlated errors within profiles: observations of one type and variable at one horizontal position. */
#ifndef KAIROS_FILTERING_CORRELATIONS_H
#define KAIROS_FILTERING_CORRELATIONS_H

#include "filtering/filter.h"

/* Collective. */
bool give_error_correlations(struct context *ctx, const struct filter *filter);

#endif
