/* inflation.nc: the state of adaptive inflation, from one cycle to the next. Each set of points is under the name of
 * its first variable. */
#include <math.h>
#include <stdlib.h>

#include "analysis.h"
#include "dataset/encoding.h"
#include "grid/levels.h"
#include "output/product.h"
#include "state/values/read.h"
#include "support/paths.h"
#include "support/ranks.h"

bool save_inflation(struct context *ctx, const struct analysis *analysis) {
  const struct points *points = &analysis->points;
  double *values = allocate(ctx, points->on_grids + points->at_sites, sizeof *values);
  bool ok = agree(ctx, library_ok(ctx, kairos_get_inflation(analysis->filter, values)));
  struct product *product = begin_product(ctx, analysis->settings, &analysis->staging, INFLATION_FILE);
  struct map_array *arrays = allocate(ctx, points->set_count, sizeof *arrays);
  for (int64_t s = 0; s < points->set_count; s++) {
    struct map map = begin_map(ctx, product, product->file, points->sets[s].variable);
    struct field field = point_field(ctx, &points->sets[s], values);
    arrays[s] = add_map(ctx, product, &map, "next_inflation", NC_DOUBLE, &field,
                        "multiplicative inflation for the next analysis", NULL);
  }
  for (int64_t s = 0; ok && s < points->set_count; s++) {
    struct field field = point_field(ctx, &points->sets[s], values);
    put_map(ctx, arrays[s], &field);
  }
  release(values);
  return end_product(ctx, product) && ok;
}

static bool has_coordinate(struct context *ctx, const struct dataset *dataset, const char *name, const double *expected,
                           int64_t count) {
  const struct array *array = find_array(dataset, name);
  double size = 1;
  if (!array) return false;
  for (int d = 0; d < array->rank; d++) size *= (double)array->lengths[d];
  if (size != (double)count) return false;
  double *values = allocate(ctx, count, sizeof *values);
  bool same = read_values(ctx, array, (size_t[MAX_DIMENSIONS]){0}, array->lengths, values);
  for (int64_t i = 0; same && i < count; i++)
    same = fabs(values[i] - expected[i]) <= 1e-6 * fabs(expected[i]) || (isnan(values[i]) && isnan(expected[i]));
  release(values);
  return same;
}

static bool read_set(struct context *ctx, const struct dataset *dataset, const struct point_set *set, double *values) {
  const struct grid *grid = set->variable->grid;
  const char *group = map_name(ctx, set->variable);
  struct field field = point_field(ctx, set, values);
  struct array shape;
  const struct array *array = find_array(dataset, format(ctx, "%s/next_inflation", group));
  struct layout layout = map_layout(&field, &shape);
  if (!array)
    return set->variable->use != ANALYSED || fail(ctx,
                                                  "%s has no %s/next_inflation; it must be the " INFLATION_FILE
                                                  " of a run with the same Ensemble/Variables",
                                                  dataset->path, group);
  bool same = array->rank == shape.rank;
  for (int d = 0; same && d < shape.rank; d++) same = array->lengths[d] == shape.lengths[d];
  for (int axis = 0; same && axis < grid->axes; axis++)
    same = has_coordinate(ctx, dataset, format(ctx, "%s/%s", group, axis_name(grid, axis)), grid->coordinates[axis],
                          coordinate_count(grid, axis));
  if (same && set->layers > 1 && set->variable->axis.values && set->variable->copies == 1)
    same = has_coordinate(ctx, dataset, format(ctx, "%s/level", group), set->variable->axis.values, set->layers);
  if (!same)
    return fail(
        ctx,
        "%s: %s is for other points than this run's; the grid, and whether there is a Vertical Cutoff, must stay "
        "the same",
        dataset->path, array->name);
  return read_field(ctx, array, &layout, &field);
}

/* A site that is a point takes the inflation of a cell beside it, at the nearest level. */
static double inflation_beside(struct context *ctx, const struct analysis *analysis, int64_t site,
                               const double *values) {
  const struct observation *observation = &analysis->sites.observations[site];
  const struct point_set *set = state_of(analysis, observation)->set;
  const struct grid *grid = set->variable->grid;
  int64_t count = grid->starts[ctx->rank + 1] - grid->starts[ctx->rank];
  int64_t lowest = set->first + observation->cell - grid->starts[ctx->rank];
  if (set->layers == 1) return values[lowest];
  struct levels levels = {analysis->points.levels + lowest, set->layers, count, false};
  return values[lowest + count * larger(0, nearest_level(levels, observation->numbers[OBS_SITE_LEVEL]))];
}

static bool read_inflation(struct context *ctx, const struct analysis *analysis, const char *path, double *values) {
  const struct points *points = &analysis->points;
  const struct dataset *dataset;
  if (!open_product(ctx, path, &dataset)) return false;
  bool ok = true;
  for (int64_t s = 0; ok && s < points->set_count; s++) ok = read_set(ctx, dataset, &points->sets[s], values);
  for (int64_t i = 0, p = points->on_grids; ok && analysis->site_points && i < analysis->sites.count; i++) {
    const struct observation *site = &analysis->sites.observations[i];
    if (site->row >= 0) values[p++] = inflation_beside(ctx, analysis, i, values);
  }
  return ok;
}

bool find_learnt_file(struct context *ctx, const kairos_parameters *settings, const char *what, const char **path) {
  const char *optional = setting_text(ctx, settings, format(ctx, "Ensemble/Optional %s File", what));
  *path = setting_text(ctx, settings, format(ctx, "Ensemble/%s File", what));
  if (*path && optional) return fail(ctx, "set only one of Ensemble/%s File and Ensemble/Optional %s File", what, what);
  if (optional && match_pattern(ctx, optional).count) *path = optional;
  return true;
}

bool restore_inflation(struct context *ctx, const struct analysis *analysis) {
  const char *path;
  if (!find_learnt_file(ctx, analysis->settings, "Inflation", &path)) return false;
  if (!path) return true;
  int64_t count = analysis->points.on_grids + analysis->points.at_sites;
  double *values = allocate(ctx, count, sizeof *values),
         start = setting_number(analysis->settings, "Inflation/Multiplicative", 1);
  for (int64_t p = 0; p < count; p++) values[p] = start;
  bool ok = agree(ctx, read_inflation(ctx, analysis, path, values)) &&
            WITH_FILTER(ctx, kairos_set_inflation(analysis->filter, values));
  release(values);
  return ok || fail(ctx, "Ensemble/Inflation File: %s", ctx->message);
}
