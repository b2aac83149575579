/* The stage that finds every member's prediction of each observation, from only the variables that are observed. */
#ifndef KAIROS_PREDICT_PREDICT_H
#define KAIROS_PREDICT_PREDICT_H

#include "divide/sites.h"
#include "forecast/forecast.h"

/* The arrays are indexed by the sites. */
struct predictions {
  int64_t columns;   /* the members, then any augmented ones */
  struct block rows; /* [site][column] */
  struct block
      predictors;  /* [site][predictor], of the biases; it is in memory, with room for the most that a kind has */
  double *levels;  /* on the localization's vertical coordinate */
  int8_t *flags;   /* of those that have no place in the model */
  bool *are_given; /* They come from a file or from another time, so the analysed state does not give them anew. */
};

/* Collective. */
bool predict(struct context *ctx, const struct description *description, const struct forecast *forecast,
             const struct sites *sites, struct predictions *predictions);
void release_predictions(const struct predictions *predictions);

#endif
