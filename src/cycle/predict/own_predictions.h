/* The predictions that files of observations bring with them. */
#ifndef KAIROS_PREDICT_OWN_PREDICTIONS_H
#define KAIROS_PREDICT_OWN_PREDICTIONS_H

#include "predict/interpolation.h"

/* Collective: writes them into the rows of their sites, along with those of any modulated members. */
bool copy_own_predictions(struct context *ctx, const struct prediction_order *order);

#endif
