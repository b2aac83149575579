/* Shifts the analysis so that its mean is the state in `Ensemble/Center Files`. */
#ifndef KAIROS_UPDATE_RECENTER_H
#define KAIROS_UPDATE_RECENTER_H

#include "forecast/forecast.h"

/* Collective. The forecast's stores hold the analysis by now. */
bool recenter(struct context *ctx, const struct description *description, const struct forecast *forecast);

#endif
