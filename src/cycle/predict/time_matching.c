/* Reads the observed variables at one time after another, and adds each time's share of the predictions. */
#include "predict/time_matching.h"

#include <math.h>
#include <string.h>

#include "forecast/masking.h"
#include "state/files/forecast.h"
#include "state/values/read.h"
#include "support/calendar.h"
#include "support/ranks.h"

#define SAME_TIME 1.0 /* seconds */

struct timeline {
  const struct description *description;
  bool *is_observed; /* by variable */
  struct forecast_times times;
  int64_t analysed; /* among the times */
};

/* ---- The times ---- */

static void mark_variables(struct context *ctx, void *is_observed, const struct quantity *quantity) {
  (void)ctx;
  for (int64_t v = 0; v < quantity->variable_count; v++)
    if (!quantity->variables[v]->constants) ((bool *)is_observed)[quantity->variables[v]->index] = true;
}

/* The variable whose times count. The choice does not depend on the order of the files. */
static const struct variable *leading_variable(const struct timeline *timeline) {
  const struct ensemble *ensemble = timeline->description->ensemble;
  const struct variable *leading = NULL;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (!timeline->is_observed[v] || variable->members == 1) continue;
    if (!leading || variable->use > leading->use ||
        (variable->use == leading->use && strcmp(variable->name, leading->name) < 0))
      leading = variable;
  }
  return leading ? leading : ensemble->variables[0];
}

static bool list_times(struct context *ctx, struct timeline *timeline) {
  const struct variable *leading = leading_variable(timeline);
  const char *path = leading->storage->array->path;
  double analysed = timeline->description->time;
  struct forecast_times *times = &timeline->times;
  if (!list_forecast_times(ctx, timeline->description->ensemble, leading, times)) return false;

  while (timeline->analysed < times->count && fabs(times->items[timeline->analysed].time - analysed) > SAME_TIME)
    timeline->analysed++;
  if (timeline->analysed == times->count)
    return fail(ctx, "%s has no %s at the analysed time, %s", path, leading->name, time_text(ctx, analysed));
  return times->count > 1 ||
         fail(ctx,
              "Observations/Time Matching needs the members at several times, but %s has %s only at %s; set "
              "Ensemble/Other Times",
              path, leading->name, time_text(ctx, analysed));
}

/* An observation takes `share` of one time, and the rest of the next. */
struct bracket {
  int64_t time; /* -1 outside them */
  double share;
};

static struct bracket bracket_of(const struct timeline *timeline, const struct observation *site) {
  const struct forecast_time *times = timeline->times.items;
  bool is_linear = timeline->description->config->observations.time_matching == BETWEEN_TIMES;
  double time = site->numbers[OBS_TIME];
  int64_t last = timeline->times.count - 1;
  if (isnan(time)) return (struct bracket){timeline->analysed, 1};
  if (is_linear && (time < times[0].time || time > times[last].time)) return (struct bracket){-1, 1};

  int64_t before = 0;
  while (before < last && times[before + 1].time <= time) before++;
  double share = before == last ? 1 : (times[before + 1].time - time) / (times[before + 1].time - times[before].time);
  return is_linear ? (struct bracket){before, share} : (struct bracket){before + (share < 0.5), 1};
}

static double weight_at(struct bracket bracket, int64_t time) {
  if (bracket.time < 0) return 0;
  return time == bracket.time ? bracket.share : time == bracket.time + 1 ? 1 - bracket.share : 0;
}

/* ---- One time ---- */

/* Gives the observed variables that change with time stores of their own, in place of the forecast's. */
static bool read_time(struct context *ctx, const struct timeline *timeline, const struct forecast *forecast,
                      int64_t time, const struct store **stores) {
  const struct ensemble *ensemble = timeline->description->ensemble;
  int64_t count = ensemble->variable_count;
  for (int64_t v = 0; v < count; v++) stores[v] = forecast->values.stores[v];
  if (time == timeline->analysed) return true;

  struct storage **storages = allocate(ctx, count, sizeof(struct storage *));
  if (!agree(ctx, find_storages_at(ctx, ensemble, timeline->is_observed, timeline->times.items[time], storages)))
    return false;
  for (int64_t v = 0; v < count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (storages[v]) stores[v] = new_store_for(ctx, forecast->values.division, variable, variable->grid);
  }
  if (!read_ensemble_from(ctx, ensemble, storages, stores)) return false;

  for (int64_t v = 0; v < count; v++)
    if (storages[v] && forecast->masks[v]) apply_mask(ctx, forecast->masks[v], stores[v]);
  release((void *)storages);
  return true;
}

static bool predict_at(struct context *ctx, const struct timeline *timeline, const struct forecast *forecast,
                       int64_t time, struct prediction_order order) {
  int64_t variables = timeline->description->ensemble->variable_count;
  struct state_values values = forecast->values;
  values.stores = allocate(ctx, variables, sizeof(struct store *));
  if (!read_time(ctx, timeline, forecast, time, values.stores)) return false;

  order.values = &values;
  interpolate_sites(ctx, &order);
  for (int64_t v = 0; v < variables; v++)
    if (values.stores[v] != forecast->values.stores[v]) release_store(values.stores[v]);
  release((void *)values.stores);
  return true;
}

bool predict_at_own_times(struct context *ctx, const struct forecast *forecast, const struct prediction_order *order,
                          bool *is_at_other_time) {
  const struct description *description = order->description;
  struct timeline timeline = {description, allocate(ctx, description->ensemble->variable_count, sizeof(bool))};
  for_observed_quantities(ctx, description, mark_variables, timeline.is_observed);
  if (!agree(ctx, list_times(ctx, &timeline))) return false;

  struct records sites = order->sites->placed;
  struct bracket *brackets = allocate(ctx, sites.count, sizeof *brackets);
  for (int64_t i = 0; i < sites.count; i++) {
    brackets[i] = order->weights[i] > 0 ? bracket_of(&timeline, &sites.items[i]) : (struct bracket){-1};
    if (order->weights[i] == 0) continue;
    if (brackets[i].time < 0) order->flags[i] = FLAG_OUTSIDE_TIMES;
    is_at_other_time[i] = weight_at(brackets[i], timeline.analysed) != 1;
  }

  double *weights = allocate(ctx, sites.count, sizeof *weights);
  struct prediction_order share = *order;
  share.weights = weights;
  for (int64_t time = 0; time < timeline.times.count; time++) {
    int64_t needed = 0;
    for (int64_t i = 0; i < sites.count; i++) {
      weights[i] = weight_at(brackets[i], time);
      needed += weights[i] > 0;
    }
    sum_over_ranks(ctx, &needed, 1);
    if (needed && !predict_at(ctx, &timeline, forecast, time, share)) return false;
  }
  release(weights);
  release(brackets);
  return true;
}
