/* Learns the biases from the analysis' departures. The analysis is drawn to the anchors, the observations without a
 * bias of their own, so what is left of a departure is the instrument's bias rather than the model's. */
#ifndef KAIROS_UPDATE_BIAS_LEARNING_H
#define KAIROS_UPDATE_BIAS_LEARNING_H

#include "select/select.h"

/* Collective: returns the models for the next cycle. `figures` are by kairos_observation_diagnostic. */
struct bias_models learn_biases(struct context *ctx, const struct description *description,
                                const struct forecast *forecast, const struct selection *selection,
                                double *const *figures);

#endif
