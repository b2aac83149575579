/* Turns the limits of the presets' `Quantities` into bounds. */
#include "forecast/bounds.h"

#include <math.h>

/* Advection leaves a tracer slightly negative. A forecast that passes a limit by more than this share of its range is
 * something else, such as an anomaly or a tendency. */
#define GREATEST_OVERSHOOT 0.1

struct physics limits_of_variable(const struct config *config, const struct variable *variable,
                                  struct extremes forecast) {
  struct physics limits = variable->physics;
  if (variable->use == READ) return limits;

  double width = fmin(forecast.greatest - forecast.least, limits.upper_bound - limits.lower_bound);
  double overshoot = config_of_variable(config, variable->name)->is_transformed ? 0 : GREATEST_OVERSHOOT * width;
  if (forecast.least < limits.lower_bound - overshoot) limits.lower_bound = -INFINITY;
  if (forecast.greatest > limits.upper_bound + overshoot) limits.upper_bound = INFINITY;
  return limits;
}

/* A limit gives way to a bound of the user's on its other side. */
struct bounds default_bounds(const struct config *config, const struct variable *variable, const struct physics *limits,
                             bool has_freezing_point) {
  const struct variable_config *own = config_of_variable(config, variable->name);
  struct bounds bounds = {variable->name, -INFINITY, INFINITY};
  if (limits->lower_bound < own->upper_bound && !has_freezing_point) bounds.lower = limits->lower_bound;
  if (limits->upper_bound > own->lower_bound) bounds.upper = limits->upper_bound;
  return bounds;
}
