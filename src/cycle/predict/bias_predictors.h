/* The values of `Bias Predictors` at each site, from its own columns and from the members' mean around it. */
#ifndef KAIROS_PREDICT_BIAS_PREDICTORS_H
#define KAIROS_PREDICT_BIAS_PREDICTORS_H

#include "divide/sites.h"
#include "state/values/evaluation.h"

/* Collective: returns [site][predictor] in memory. It flags a site at which a predictor has no value. */
struct block evaluate_predictors(struct context *ctx, const struct description *description,
                                 const struct state_values *values, const struct sites *sites, int8_t *flags);

#endif
