/* A station is seldom at the height of the model's ground. Where its file states its elevation, its report meets the
 * quantity's `At Station` formula, and is left out if the two heights differ by too much. */
#include <math.h>

#include "analysis.h"
#include "state/values/column.h"

/* ---- The quantity at a station ---- */

/* For each kind, over its usable observations on all ranks. */
struct heights {
  double is_any; /* 1 if there are some */
  double greatest;
};

static struct heights *find_heights(struct context *ctx, const struct table *table) {
  struct heights *heights = allocate(ctx, table->kind_count, sizeof *heights);
  for (int64_t i = 0; i < table->count; i++) {
    const struct observation *observation = &table->observations[i];
    if (observation->flag || isnan(observation->numbers[OBS_VALUE])) continue;
    struct heights *own = &heights[observation->kind];
    own->is_any = 1;
    if (observation->numbers[OBS_HEIGHT] > own->greatest) own->greatest = observation->numbers[OBS_HEIGHT];
  }
  greatest_over_ranks(ctx, (double *)heights, 2 * (int64_t)table->kind_count);
  return heights;
}

/* A height stands for the elevation, unless it is just the 10 m of a 10 m wind, or the like. */
static bool states_elevations(const struct kind *kind, struct heights heights) {
  if (has_number(kind, OBS_ELEVATION)) return true;
  double mast_height = kind->observable->mast_height;
  return has_number(kind, OBS_HEIGHT) && (mast_height == 0 || heights.greatest != mast_height);
}

static bool fail_without_means(struct context *ctx, const struct analysis *analysis, const char *name) {
  return fail(ctx,
              "moving %s from the model's ground to the stations' elevations needs %s, which the ensemble's files "
              "lack; add a file that has it to Ensemble/Grid File, or define it under Derived",
              name, analysis->ensemble.scope.missing);
}

/* Leaves `*observable` as it is if its quantity has no such formula, or sees to the elevation itself. */
static bool find_at_station(struct context *ctx, struct analysis *analysis, const struct observable **observable) {
  struct scope *scope = &analysis->ensemble.scope;
  const struct quantity *plain = (*observable)->quantity;
  const char *key = format(ctx, "Derived/%s/At Station", plain->name);
  if (plain->by_site || !setting_text(ctx, analysis->settings, key)) return true;

  struct quantity *ground;
  if (!find_quantity(ctx, scope, "surface_height", &ground)) return false;
  if (!ground) return fail_without_means(ctx, analysis, plain->name);
  struct quantity *formula = recall(scope, key);
  if (!formula) {
    if (!find_formula(ctx, scope, &config_of_derived(analysis->config, plain->name)->at_station, &formula))
      return false;
    if (!formula) return fail_without_means(ctx, analysis, plain->name);
    remember(ctx, scope, key, formula);
  }
  if (formula->levels > 1 || ground->levels > 1 || formula->grid != plain->grid)
    return fail(ctx, "%s must have one level and start from %s, and surface_height must have one level", key,
                plain->name);
  require_quantity(formula);
  require_quantity(ground);

  struct observable *moved = allocate(ctx, 1, sizeof *moved);
  *moved = **observable;
  moved->quantity = allocate(ctx, 1, sizeof *formula);
  *moved->quantity = *formula;
  moved->quantity->name = plain->name;
  moved->quantity->units = plain->units;
  moved->ground = ground;
  *observable = moved;
  return true;
}

bool move_to_stations(struct context *ctx, struct analysis *analysis) {
  const struct table *table = &analysis->table;
  struct heights *heights = find_heights(ctx, table);
  bool ok = true;
  for (int32_t k = 0; ok && k < table->kind_count; k++) {
    struct kind *kind = &table->kinds[k];
    if (!kind->observable || kind->has_predictions || heights[k].is_any == 0) continue;
    if (!states_elevations(kind, heights[k])) continue;
    ok = find_at_station(ctx, analysis, &kind->observable) || fail_at(ctx, kind->source, kind->place);
  }
  release(heights);
  return agree(ctx, ok);
}

/* ---- Stations far from the model's ground ---- */

/* NaN outside the grid. */
static double ground_at(struct analysis *analysis, struct column *mean, const struct observation *site) {
  const struct observable *observable = kind_of(analysis, site)->observable;
  const struct grid *grid = observable->quantity->grid;
  struct stencil cells = horizontal_stencil(grid, site->numbers, analysis->reach);
  double sum = 0;
  double weight = 0;
  for (int c = 0; c < cells.count; c++) {
    move_column(&analysis->ensemble.scope, mean, grid, cells.indices[c]);
    double height = level_of(observable->ground, mean, 0)[0];
    if (isnan(height)) continue;
    sum += cells.weights[c] * height;
    weight += cells.weights[c];
  }
  return weight > 0 ? sum / weight : NAN;
}

void flag_distant_stations(struct context *ctx, struct analysis *analysis) {
  double greatest = setting_number(analysis->settings, "Observations/Max Elevation Difference", INFINITY);
  struct column mean = new_column(ctx, &analysis->ensemble.scope, true);
  for (int64_t i = 0; i < analysis->sites.count; i++) {
    struct observation *site = &analysis->sites.observations[i];
    const struct observable *observable = kind_of(analysis, site)->observable;
    if (site->flag || !observable || !observable->ground) continue;
    if (fabs(site->numbers[OBS_HEIGHT] - ground_at(analysis, &mean, site)) > greatest)
      site->flag = FLAG_FAR_FROM_GROUND;
  }
  release(mean.scratch);
}
