/* Evaluates each predictor in the columns around a site, and interpolates between those in which it has a value. */
#include "predict/bias_predictors.h"

#include "predict/sweep.h"
#include "support/threads.h"

enum { SITES_PER_BATCH = 512 };

struct work_order {
  const struct description *description;
  const struct sites *sites;
  struct window *window;
  struct column **columns; /* by thread */
  double *values;          /* [site][predictor] */
  int8_t *flags;
};

static const struct grid *grid_of(const struct description *description, const struct quantity *predictor) {
  return predictor->grid ? predictor->grid : main_grid(description);
}

/* A predictor that is the same in all cells takes any one of them. */
static struct stencil cells_around(const struct description *description, const struct quantity *predictor,
                                   const struct observation *site) {
  if (!predictor->by_cell) return stencil_between(0, 0, 0);
  return horizontal_stencil(grid_of(description, predictor), site->numbers, true);
}

static void want_site(struct context *ctx, void *owner, int64_t index) {
  const struct work_order *order = owner;
  const struct observation *site = &order->sites->placed.items[index];
  const struct match *match = match_of(order->description, site);
  for (int64_t p = 0; p < predictor_count(match); p++) {
    const struct quantity *predictor = match->predictors[p];
    struct stencil cells = cells_around(order->description, predictor, site);
    for (int c = 0; c < cells.count; c++)
      want_columns(ctx, order->window, predictor, grid_of(order->description, predictor), cells.indices[c]);
  }
}

static double value_at(const struct description *description, const struct quantity *predictor, struct column *mean,
                       const struct observation *site) {
  struct stencil cells = cells_around(description, predictor, site);
  double sum = 0;
  double weight = 0;
  for (int c = 0; c < cells.count; c++) {
    move_column(mean, grid_of(description, predictor), cells.indices[c]);
    double value = level_of(predictor, mean, 0)[0];
    if (!isfinite(value)) continue;
    sum += cells.weights[c] * value;
    weight += cells.weights[c];
  }
  return weight > 0 ? sum / weight : NAN;
}

static void evaluate_sites(void *owner, int64_t first, int64_t count, int thread) {
  const struct work_order *order = owner;
  struct column *mean = order->columns[thread];
  for (int64_t i = first; i < first + count; i++) {
    const struct observation *site = &order->sites->placed.items[i];
    const struct match *match = match_of(order->description, site);
    double *values = order->values + i * order->description->matches.most_predictors;
    mean->site_height = site->numbers[OBS_HEIGHT];
    mean->site_metadata = metadata_of_site(order->sites->metadata, i);
    for (int64_t p = 0; p < predictor_count(match); p++) {
      values[p] = value_at(order->description, match->predictors[p], mean, site);
      if (isnan(values[p]) && !order->flags[i]) order->flags[i] = KAIROS_FLAG_NO_PREDICTION;
    }
  }
}

struct block evaluate_predictors(struct context *ctx, const struct description *description,
                                 const struct state_values *values, const struct sites *sites, int8_t *flags) {
  const struct matches *matches = &description->matches;
  struct block block = new_block(ctx, NULL, sites->placed.count * matches->most_predictors * (int64_t)sizeof(double));
  if (!matches->most_predictors) return block;

  int threads = threads_for(ctx, sites->placed.count * values->members);
  struct work_order order = {description, sites, new_window(ctx, values->stores)};
  order.values = (double *)block.memory;
  order.flags = flags;
  order.columns = allocate(ctx, threads, sizeof(struct column *));
  for (int t = 0; t < threads; t++) order.columns[t] = new_column(ctx, order.window, values->members, true);
  for (const struct match *match = matches->items; match < matches->items + matches->count; match++) {
    for (int64_t p = 0; p < predictor_count(match); p++) {
      add_to_window(ctx, order.window, match->predictors[p]);
      for (int t = 0; t < threads; t++) add_to_column(ctx, order.columns[t], match->predictors[p]);
    }
  }

  sweep_sites(ctx, &(struct sweep){values->division, sites, order.window, threads, SITES_PER_BATCH, want_site,
                                   evaluate_sites, &order});

  for (int t = 0; t < threads; t++) release_column(order.columns[t]);
  release_window(order.window);
  return block;
}
