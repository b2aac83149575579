/* Chooses the departures to learn from, and lists what the next cycle goes on from. */
#include "update/bias_learning.h"

#include <math.h>

#include "select/bias_models.h"

/* NaN for an observation that does not count. The filter does not test those that are only monitored. */
static double departure_of(const struct config *config, const struct observation *site, double *const *figures,
                           int64_t i) {
  double before = figures[KAIROS_FORECAST_DEPARTURE][i];
  double after = figures[KAIROS_ANALYSIS_DEPARTURE][i];
  double expected = hypot(site->numbers[OBS_ERROR], figures[KAIROS_FORECAST_SPREAD][i]);
  bool is_sound_monitor = site->flag == KAIROS_FLAG_MONITORED && fabs(before) <= config->outlier_threshold * expected;
  if (site->flag != KAIROS_FLAG_USED && !is_sound_monitor) return NAN;
  return isnan(after) ? before : after;
}

struct bias_models learn_biases(struct context *ctx, const struct description *description,
                                const struct forecast *forecast, const struct selection *selection,
                                double *const *figures) {
  struct bias_sample sample = {description, selection->observed.sites, &selection->predictors};
  double *departures = allocate(ctx, sample.sites.count, sizeof *departures);
  for (int64_t i = 0; i < sample.sites.count; i++)
    departures[i] = departure_of(description->config, &sample.sites.items[i], figures, i);
  const struct bias_model *fitted = fit_bias_models(ctx, &sample, departures, selection->bias_models);
  release(departures);

  struct bias_models next = {0};
  for (int32_t g = 0; g < description->matches.count; g++)
    if (fitted[g].observations > 0) add_bias_model(ctx, &next, fitted[g]);

  /* A platform that is missing from this cycle keeps what it has learnt. */
  for (int64_t m = 0; m < forecast->biases.count; m++)
    if (!find_bias_model(next, &forecast->biases.items[m])) add_bias_model(ctx, &next, forecast->biases.items[m]);
  return next;
}
