/* The steps of the selection. */
#include "select/select.h"

#include <math.h>
#include <string.h>

#include "select/bias.h"
#include "select/duplicates.h"
#include "select/gross_errors.h"
#include "select/limits.h"
#include "select/rank_histogram.h"
#include "select/thinning.h"
#include "support/ranks.h"

/* The candidates, followed by the observations that never became sites. */
static struct records list_held(struct context *ctx, const struct sites *sites, const struct predictions *predictions) {
  struct records held = {sites->placed.count + sites->left_out.count};
  held.items = allocate(ctx, held.count, sizeof *held.items);
  for (int64_t i = 0; i < sites->placed.count; i++) {
    held.items[i] = sites->placed.items[i];
    held.items[i].flag = predictions->flags[i];
    held.items[i].numbers[OBS_SITE_LEVEL] = predictions->levels[i];
    held.items[i].row = -1;
  }
  for (int64_t i = 0; i < sites->left_out.count; i++) held.items[sites->placed.count + i] = sites->left_out.items[i];
  for (int64_t i = 0; i < held.count; i++) held.items[i].numbers[OBS_BIAS] = i < sites->placed.count ? 0 : NAN;
  return held;
}

static bool has_given_predictions(const struct predictions *predictions, const struct recipes *recipes, int32_t first) {
  for (int32_t site = first; site >= 0; site = next_site(recipes, site))
    if (predictions->are_given[site]) return true;
  return false;
}

/* Moves the sites that have no flag to the front, in their order. */
static void gather_kept(struct context *ctx, const struct sites *sites, const struct predictions *predictions,
                        int64_t pieces, struct selection *selection) {
  struct observation *held = selection->held.items;
  struct recipes *recipes = &selection->recipes;
  recipes->first_sites = allocate(ctx, sites->placed.count, sizeof *recipes->first_sites);
  selection->piece_starts = allocate(ctx, pieces + 1, sizeof *selection->piece_starts);
  for (int64_t piece = 0; piece < pieces; piece++) {
    for (int32_t i = (int32_t)sites->piece_starts[piece]; i < sites->piece_starts[piece + 1]; i++) {
      struct observation site = held[i];
      if (site.flag) continue;
      if (has_given_predictions(predictions, recipes, i)) site.row = (int32_t)recipes->count;
      held[i] = held[recipes->count];
      held[recipes->count] = site;
      recipes->first_sites[recipes->count++] = i;
    }
    selection->piece_starts[piece + 1] = recipes->count;
  }
}

static struct site_metadata gather_metadata(struct context *ctx, struct site_metadata by_site,
                                            const struct recipes *recipes) {
  if (!by_site.numbers || recipes->next_sites) return (struct site_metadata){0};
  size_t row_bytes = by_site.columns * sizeof *by_site.numbers;
  double *numbers = allocate(ctx, recipes->count, row_bytes);
  for (int64_t i = 0; i < recipes->count; i++)
    memcpy(numbers + i * by_site.columns, metadata_of_site(by_site, recipes->first_sites[i]), row_bytes);
  return (struct site_metadata){by_site.columns, numbers};
}

static bool flag_outliers(struct context *ctx, const struct description *description, const struct forecast *forecast,
                          const struct observed *observed) {
  struct verdicts verdicts;
  if (!screen(ctx, description, forecast, observed, (struct screening){description->config->outlier_threshold},
              &verdicts))
    return false;
  for (int64_t i = 0; i < observed->sites.count; i++) observed->sites.items[i].flag = (int8_t)verdicts.flags[i];
  release_verdicts(verdicts);
  return true;
}

bool select_observations(struct context *ctx, const struct description *description, const struct forecast *forecast,
                         const struct sites *sites, const struct predictions *predictions,
                         const struct selection **result) {
  const struct division *division = forecast->values.division;
  struct selection *selection = allocate(ctx, 1, sizeof *selection);
  *result = selection;
  begin_phase(ctx, "selecting observations");
  selection->held = list_held(ctx, sites, predictions);

  struct candidates candidates = {
      description, forecast, predictions, {sites->placed.count, selection->held.items}, sites->metadata};
  flag_duplicates(ctx, &candidates);
  if (!find_biases(ctx, &candidates, &selection->offsets, &selection->bias_models)) return false;
  flag_impossible_values(ctx, &candidates);
  if (!reduce_sites(ctx, &candidates, &selection->recipes)) return false;

  gather_kept(ctx, sites, predictions, division->pieces, selection);
  selection->rows = follow_recipes(ctx, &selection->recipes, &predictions->rows, predictions->columns);
  selection->metadata = gather_metadata(ctx, sites->metadata, &selection->recipes);
  if (description->matches.most_predictors)
    selection->predictors =
        follow_recipes(ctx, &selection->recipes, &predictions->predictors, description->matches.most_predictors);
  selection->observed = (struct observed){.sites = {selection->recipes.count, selection->held.items},

                                          .rows = &selection->rows,
                                          .columns = predictions->columns};
  if (!agree(ctx, check_scratch(ctx, division->scratch))) return false;

  if (!flag_outliers(ctx, description, forecast, &selection->observed)) return false;
  rank_observations(ctx, description, &selection->observed);
  return check_gross_errors(ctx, description, forecast, &selection->observed, selection->held);
}

void release_needless_sites(struct sites *sites, const struct selection *selection) {
  release(sites->own_predictions);
  release(sites->left_out.items);
  struct sites rest = {sites->placed, sites->piece_starts, sites->metadata};
  if (!selection->recipes.next_sites) {
    release(sites->placed.items);
    release(sites->metadata.numbers);
    rest = (struct sites){.piece_starts = sites->piece_starts};
  }
  *sites = rest;
}
