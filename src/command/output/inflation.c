/* inflation.nc: the state of adaptive inflation, from one cycle to the next. Each set of points is under the name of
 * its first variable. */
#include <math.h>
#include <stdlib.h>

#include "command/ensemble/read.h"
#include "command/grid/stencil.h"
#include "command/output/output.h"
#include "command/output/product.h"
#include "command/support/encoding.h"
#include "command/support/ranks.h"

bool save_inflation(const struct analysis *analysis, const struct staging *staging) {
  const struct points *points = &analysis->points;
  double *values = allocate(points->on_grids + points->at_sites, sizeof *values);
  bool ok = agree(library_ok(kairos_get_inflation(analysis->filter, values)));
  struct product product = begin_product(analysis, staging, INFLATION_FILE);
  for (int64_t s = 0; ok && s < points->set_count; s++) {
    struct map map = begin_map(&product, product.file, points->sets[s].variable);
    struct field field = point_field(&points->sets[s], values);
    add_map(&product, &map, "next_inflation", NC_DOUBLE, &field, "multiplicative inflation for the next analysis",
            NULL);
  }
  free(values);
  return end_product(&product) && ok;
}

static bool has_coordinate(struct dataset dataset, const char *name, const double *expected, int64_t count) {
  struct array array;
  double size = 1;
  if (!find_array(dataset, name, &array)) return false;
  for (int d = 0; d < array.rank; d++) size *= (double)array.lengths[d];
  if (size != (double)count) return false;
  double *values = allocate(count, sizeof *values);
  bool same = read_values(&array, (size_t[MAX_DIMENSIONS]){0}, array.lengths, values);
  for (int64_t i = 0; same && i < count; i++) same = fabs(values[i] - expected[i]) <= 1e-6 * fabs(expected[i]);
  free(values);
  return same;
}

static bool read_set(struct dataset dataset, const struct point_set *set, double *values) {
  const struct grid *grid = set->variable->grid;
  const char *group = map_name(set->variable);
  struct field field = point_field(set, values);
  struct array array, shape;
  struct layout layout = map_layout(&field, &shape);
  if (!find_array(dataset, format("%s/next_inflation", group), &array))
    return !set->variable->analysed || fail("%s has no %s/next_inflation; it must be the " INFLATION_FILE
                                            " of a run with the same Ensemble/Variables",
                                            dataset.path, group);
  bool same = array.rank == shape.rank;
  for (int d = 0; same && d < shape.rank; d++) same = array.lengths[d] == shape.lengths[d];
  for (int axis = 0; same && axis < grid->axes; axis++)
    same = has_coordinate(dataset, format("%s/%s", group, axis_name(grid, axis)), grid->coordinates[axis],
                          coordinate_count(grid, axis));
  if (same && set->layers > 1)
    same = has_coordinate(dataset, format("%s/level", group), set->variable->levels, set->layers);
  if (!same)
    return fail(
        "%s: %s is for other points than this run's; the grid, and whether there is a Vertical Cutoff, must stay "
        "the same",
        dataset.path, array.name);
  return read_field(&array, &layout, &field);
}

/* A site that is a point takes the inflation of a cell beside it, at the nearest level. */
static double inflation_beside(const struct analysis *analysis, const struct observation *site, double *values) {
  const struct point_set *set = analysis->points.placements[larger(0, kind_of(analysis, site)->variable_index)].set;
  const double *levels = set->variable->levels, level = site->numbers[OBS_LEVEL];
  int64_t nearest = 0;
  for (int64_t layer = 1; layer < set->layers; layer++)
    if (fabs(levels[layer] - level) < fabs(levels[nearest] - level)) nearest = layer;
  struct field field = point_field(set, values);
  return field_value(&field, field_index(&field, 0, nearest, nearby_cell(field.grid, site->numbers)));
}

static bool read_inflation(const struct analysis *analysis, const char *path, double *values) {
  const struct points *points = &analysis->points;
  struct dataset dataset;
  if (!open_product(path, &dataset)) return false;
  bool ok = true;
  for (int64_t s = 0; ok && s < points->set_count; s++) ok = read_set(dataset, &points->sets[s], values);
  for (int64_t i = 0, p = points->on_grids; ok && analysis->site_points && i < analysis->sites.count; i++) {
    const struct observation *site = &analysis->sites.observations[i];
    if (kind_of(analysis, site)->source->has_predictions) values[p++] = inflation_beside(analysis, site, values);
  }
  return close_dataset(dataset, ok);
}

bool restore_inflation(const struct analysis *analysis) {
  const char *path = setting_text(analysis->settings, "Ensemble/Inflation File");
  if (!path) return true;
  int64_t count = analysis->points.on_grids + analysis->points.at_sites;
  double *values = allocate(count, sizeof *values),
         start = setting_number(analysis->settings, "Inflation/Multiplicative", 1);
  for (int64_t p = 0; p < count; p++) values[p] = start;
  bool ok = agree(read_inflation(analysis, path, values)) && library_ok(kairos_set_inflation(analysis->filter, values));
  free(values);
  return ok || fail("Ensemble/Inflation File: %s", failure_message());
}
