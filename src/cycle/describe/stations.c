/* Finds a quantity at the elevation of a station. */
#include "describe/stations.h"

/* A height stands for the elevation, unless it is just the 10 m of a 10 m wind, or the like. */
static bool states_elevations(const struct kind *kind, double mast_height, double greatest_height) {
  if (has_number(kind, OBS_ELEVATION)) return true;
  return has_number(kind, OBS_HEIGHT) && (mast_height == 0 || greatest_height != mast_height);
}

static bool fail_without_means(struct context *ctx, const struct scope *scope, const char *name) {
  return fail(ctx,
              "moving %s from the model's ground to the stations' elevations needs %s, which the ensemble's files "
              "lack; add a file that has it to Ensemble/Grid File, or define it under Derived",
              name, scope->missing);
}

bool move_to_stations(struct context *ctx, struct scope *scope, const struct kind *kind, double greatest_height,
                      const struct observable **observable) {
  if (!states_elevations(kind, (*observable)->mast_height, greatest_height)) return true;

  /* A quantity that draws on the site's height sees to the elevation itself. */
  const struct quantity *plain = (*observable)->quantity;
  const struct derived_config *derived = config_of_derived(scope->config, plain->name);
  if (plain->by_site || !derived || !derived->at_station.texts.count) return true;
  const char *key = derived->at_station.key;

  struct quantity *ground;
  if (!find_quantity(ctx, scope, "surface_height", &ground)) return false;
  if (!ground) return fail_without_means(ctx, scope, plain->name);
  struct quantity *formula = recall(scope, key);
  if (!formula) {
    if (!find_formula(ctx, scope, &derived->at_station, &formula)) return false;
    if (!formula) return fail_without_means(ctx, scope, plain->name);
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
