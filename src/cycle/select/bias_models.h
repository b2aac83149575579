/* `Bias: Estimate`. Each group of such kinds has a model, whose coefficients are fitted to departures by recursive
 * least squares with a fading memory. The arrays of models here are by group. */
#ifndef KAIROS_SELECT_BIAS_MODELS_H
#define KAIROS_SELECT_BIAS_MODELS_H

#include "match/records.h"
#include "output/bias_file.h"
#include "state/values/scratch.h"

/* Observations with the predictors of their biases. */
struct bias_sample {
  const struct description *description;
  struct records sites;
  const struct block *predictors; /* [site][predictor], in memory */
};

/* Takes each model from those that were learnt, or else starts it at zero, without any observations. */
struct bias_model *start_bias_models(struct context *ctx, const struct description *description,
                                     struct bias_models learnt);

/* What the models give for a site whose bias is estimated. */
double modelled_bias(const struct bias_sample *sample, const struct bias_model *models, int64_t site);

/* Collective: returns the models once they have learnt from the sites' departures, which are those that are left with
 * the present biases removed. A departure of NaN is passed over. */
struct bias_model *fit_bias_models(struct context *ctx, const struct bias_sample *sample, const double *departures,
                                   const struct bias_model *models);

#endif
