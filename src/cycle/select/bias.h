/* The biases of observations: a number that the settings give, the mean departure, or an estimate that goes on from
 * cycle to cycle. Sea level needs the mean departure, since an altimeter and a model have different zeros. */
#ifndef KAIROS_SELECT_BIAS_H
#define KAIROS_SELECT_BIAS_H

#include "select/bias_models.h"
#include "select/candidates.h"

/* Collective: gives each site its bias, with the same bits on any ranks. `*offsets` gets the mean bias of each kind,
 * and
 * `*models` the model of each group. */
bool find_biases(struct context *ctx, const struct candidates *candidates, const double **offsets,
                 const struct bias_model **models);

/* Whether the settings, or else the presets, have a kind's mean departure removed. */
bool has_mean_bias(const struct match *match);

#endif
