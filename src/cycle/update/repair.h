/* Applies the rules that keep an analysis fit for its model. Both calls are collective. */
#ifndef KAIROS_UPDATE_REPAIR_H
#define KAIROS_UPDATE_REPAIR_H

#include "forecast/forecast.h"

/* What the rules must remember of the forecast. Each array has a store for each rule of its kind. */
struct baselines {
  const struct store **coldest;      /* the coldest member */
  const struct store **ratio_ranges; /* two members: the least and the greatest ratio */
  const struct store **followed;     /* the formula's values */
};

struct baselines note_baselines(struct context *ctx, const struct repairs *repairs, const struct forecast *forecast);

/* The forecast's stores hold the analysis by now. This releases the baselines. */
void repair_analysis(struct context *ctx, const struct repairs *repairs, const struct forecast *forecast,
                     struct baselines baselines);

#endif
