/* Interpolation to the sites, as a linear operator of the library's. */
#include <math.h>
#include <stdlib.h>

#include "command/analysis/analysis.h"
#include "command/grid/stencil.h"

enum { MOST_ENTRIES = 8 };

/* Returns the number of entries: none for a site outside the grid. */
static int interpolate(const struct analysis *analysis, const struct observation *site, const bool *logarithmic,
                       int64_t *rows, double *weights) {
  int64_t v = kind_of(analysis, site)->variable_index;
  const struct variable *variable = analysis->ensemble.variables[v];
  const struct placement *placement = &analysis->points.placements[v];
  struct stencil cells = horizontal_stencil(variable->grid, site->numbers), levels = {1, {0}, {1}};
  if (variable->levels && !isnan(site->numbers[OBS_LEVEL]))
    levels = vertical_stencil(variable->levels, variable->level_count, logarithmic[v], site->numbers[OBS_LEVEL]);
  for (int l = 0; l < levels.count; l++) {
    int64_t layer = analysis->vertical ? levels.indices[l] : 0, dof = placement->first_dof + levels.indices[l] - layer;
    for (int c = 0; c < cells.count; c++) {
      *rows++ = point_number(placement->set, layer, cells.indices[c]) * analysis->points.dofs + dof;
      *weights++ = levels.weights[l] * cells.weights[c];
    }
  }
  return levels.count * cells.count;
}

bool set_operator(struct analysis *analysis) {
  if (!analysis->interpolates) return true;
  struct sites *sites = &analysis->sites;
  bool *logarithmic = lasting(analysis->ensemble.variable_count, sizeof *logarithmic);
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++)
    logarithmic[v] = is_logarithmic(analysis, analysis->ensemble.variables[v]);
  int64_t *offsets = allocate(sites->count + 1, sizeof *offsets),
          *rows = allocate(sites->count * MOST_ENTRIES, sizeof *rows);
  double *weights = allocate(sites->count * MOST_ENTRIES, sizeof *weights);
  for (int64_t i = 0; i < sites->count; i++) {
    struct observation *site = &sites->observations[i];
    offsets[i + 1] = offsets[i];
    if (kind_of(analysis, site)->source->has_predictions) continue;
    offsets[i + 1] += interpolate(analysis, site, logarithmic, rows + offsets[i], weights + offsets[i]);
    if (offsets[i + 1] == offsets[i]) site->flag = FLAG_OUTSIDE;
  }
  bool ok = library_ok(kairos_set_operator(analysis->filter, offsets, rows, weights));
  free(offsets);
  free(rows);
  free(weights);
  return ok;
}
