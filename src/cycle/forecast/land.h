/* Finding the land of variables for which neither the settings nor a preset have a mask. */
#ifndef KAIROS_FORECAST_LAND_H
#define KAIROS_FORECAST_LAND_H

#include "describe/describe.h"
#include "state/values/evaluation.h"

/* Collective: adds to `masks`, which is indexed by the variables, any that their files hold. */
bool find_land(struct context *ctx, const struct description *description, const struct state_values *values,
               const struct store **masks);

#endif
