/* The physical limits that bound a variable's analysis by default. */
#ifndef KAIROS_FORECAST_BOUNDS_H
#define KAIROS_FORECAST_BOUNDS_H

#include "config/filter_settings.h"
#include "state/model/variable.h"
#include "state/values/survey.h"

/* The limits of the variable's quantity, less any that its forecast does not keep to. */
struct physics limits_of_variable(const struct config *config, const struct variable *variable,
                                  struct extremes forecast);

/* A freezing point takes the place of the lower limit. */
struct bounds default_bounds(const struct config *config, const struct variable *variable, const struct physics *limits,
                             bool has_freezing_point);

#endif
