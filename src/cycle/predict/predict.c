/* The steps of predicting the observations. */
#include "predict/predict.h"

#include "predict/augmentation.h"
#include "predict/bias_predictors.h"
#include "predict/own_predictions.h"
#include "predict/site_levels.h"
#include "predict/time_matching.h"
#include "support/ranks.h"

static bool interpolates_any(const struct description *description) {
  for (int32_t k = 0; k < description->matches.count; k++)
    if (is_interpolated(&description->matches.items[k])) return true;
  return false;
}

static bool interpolate(struct context *ctx, const struct forecast *forecast, struct prediction_order order,
                        bool *are_given) {
  struct records placed = order.sites->placed;
  if (!interpolates_any(order.description)) return true;
  double *weights = allocate(ctx, placed.count, sizeof *weights);
  for (int64_t i = 0; i < placed.count; i++) weights[i] = placed.items[i].row < 0 && !order.flags[i];
  order.weights = weights;

  if (order.description->config->observations.time_matching == AT_ANALYSED_TIME)
    interpolate_sites(ctx, &order);
  else if (!predict_at_own_times(ctx, forecast, &order, are_given))
    return false;
  release(weights);
  return true;
}

bool predict(struct context *ctx, const struct description *description, const struct forecast *forecast,
             const struct sites *sites, struct predictions *predictions) {
  struct scratch *scratch = forecast->values.division->scratch;
  struct augmentation augmentation;
  begin_phase(ctx, "predicting observations");
  if (!find_augmentation(ctx, description, forecast, &augmentation)) return false;

  int64_t count = sites->placed.count;
  int64_t columns = column_count(&augmentation);
  *predictions = (struct predictions){.columns = columns,
                                      .rows = new_block(ctx, scratch, count * columns * (int64_t)sizeof(double)),
                                      .levels = allocate(ctx, count, sizeof(double)),
                                      .flags = allocate(ctx, count, sizeof(int8_t)),
                                      .are_given = allocate(ctx, count, sizeof(bool))};
  for (int64_t i = 0; i < count; i++) predictions->are_given[i] = sites->placed.items[i].row >= 0;
  find_site_levels(ctx, description, &forecast->values, sites, predictions->levels, predictions->flags);
  predictions->predictors = evaluate_predictors(ctx, description, &forecast->values, sites, predictions->flags);

  struct prediction_order order = {.description = description,
                                   .sites = sites,
                                   .values = &forecast->values,
                                   .statics = augmentation.statics ? forecast->statics : NULL,
                                   .augmentation = &augmentation,
                                   .rows = &predictions->rows,
                                   .flags = predictions->flags};
  if (!copy_own_predictions(ctx, &order)) return false;
  if (!interpolate(ctx, forecast, order, predictions->are_given)) return false;
  return agree(ctx, check_scratch(ctx, scratch));
}

void release_predictions(const struct predictions *predictions) {
  release_block(&predictions->rows);
  release_block(&predictions->predictors);
  release(predictions->levels);
  release(predictions->flags);
  release(predictions->are_given);
}
