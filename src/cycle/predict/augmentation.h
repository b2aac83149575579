/* Asks the filter which augmented members it needs predictions of. */
#ifndef KAIROS_PREDICT_AUGMENTATION_H
#define KAIROS_PREDICT_AUGMENTATION_H

#include "forecast/forecast.h"

/* Collective. */
bool find_augmentation(struct context *ctx, const struct description *description, const struct forecast *forecast,
                       struct augmentation *augmentation);

#endif
