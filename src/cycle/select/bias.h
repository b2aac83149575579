/* The biases of observations: a number that the settings give, or the mean departure. Sea level needs the latter, since
 * an altimeter and a model have different zeros. */
#ifndef KAIROS_SELECT_BIAS_H
#define KAIROS_SELECT_BIAS_H

#include "select/candidates.h"

/* Collective: fills in the candidates' biases, with the same bits on any ranks. */
bool find_biases(struct context *ctx, const struct candidates *candidates);

#endif
