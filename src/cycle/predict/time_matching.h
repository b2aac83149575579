/* The 4D-LETKF: each observation is predicted from the members at its own time, and the weights that these predictions
 * give are applied at the analysed time. */
#ifndef KAIROS_PREDICT_TIME_MATCHING_H
#define KAIROS_PREDICT_TIME_MATCHING_H

#include "forecast/forecast.h"
#include "predict/interpolation.h"

/* Collective: carries out the order at each of the members' times, with each site's weight shared among the times
 * around it. `is_at_other_time` becomes true for each site that needs any time but the analysed one. */
bool predict_at_own_times(struct context *ctx, const struct forecast *forecast, const struct prediction_order *order,
                          bool *is_at_other_time);

#endif
