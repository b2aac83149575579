/* Compares the observed values with the limits of the presets' `Quantities`. */
#include "select/limits.h"

#include <math.h>

/* The error of a retrieval can take it beyond a limit, and leaving such values out would bias the rest. */
#define ERRORS_BEYOND_A_LIMIT 3

/* The limits of a kind's values: none on a side where the forecast of its variable does not keep to its own. */
static struct physics limits_of(const struct forecast *forecast, const struct match *match) {
  struct physics limits = match->treatment.physics;
  if (match->weights.count) return unknown_physics();
  if (!is_interpolated(match) || match->observable->quantity->variable_count != 1) return limits;

  const struct physics *own = &forecast->variables[match->observable->quantity->variables[0]->index].limits;
  if (!same_text(own->name, limits.name)) return limits;
  if (isinf(own->lower_bound)) limits.lower_bound = -INFINITY;
  if (isinf(own->upper_bound)) limits.upper_bound = INFINITY;
  return limits;
}

static bool is_impossible(const struct physics *limits, const struct observation *site, double value) {
  double margin = fmin(ERRORS_BEYOND_A_LIMIT * site->numbers[OBS_ERROR], limits->upper_bound - limits->lower_bound);
  return value < limits->lower_bound - margin || value > limits->upper_bound + margin;
}

void flag_impossible_values(struct context *ctx, const struct candidates *candidates) {
  const struct description *description = candidates->description;
  int64_t members = description->ensemble->members;
  struct physics *limits = allocate(ctx, description->matches.count, sizeof *limits);
  for (int32_t k = 0; k < description->matches.count; k++)
    limits[k] = limits_of(candidates->forecast, &description->matches.items[k]);

  double *buffer = allocate(ctx, members, sizeof *buffer);
  for (int64_t i = 0; i < candidates->sites.count; i++) {
    struct observation *site = &candidates->sites.items[i];
    const struct type_config *type = match_of(description, site)->config;
    double value = corrected_value(site);
    if (site->flag) continue;
    if (type->is_logarithmic && value + type->offset <= 0) site->flag = FLAG_IMPOSSIBLE;
    if (!is_impossible(&limits[site->kind], site, value)) continue;

    /* Where the model itself is beyond the limit, that limit is not the quantity's. */
    const double *predicted = predictions_of(candidates, i, buffer);
    bool is_predicted = false;
    for (int64_t m = 0; m < members; m++) is_predicted |= is_impossible(&limits[site->kind], site, predicted[m]);
    if (!is_predicted) site->flag = FLAG_IMPOSSIBLE;
  }
  release(buffer);
  release(limits);
}
