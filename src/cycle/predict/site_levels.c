/* Each site's place on the localization's vertical coordinate, from the members' mean in the columns around it. */
#include <stdlib.h>

#include "grid/levels.h"
#include "placement.h"
#include "state/values/column.h"

struct conversion_of_level {
  const struct quantity *from, *to; /* `from` is NULL at the surface; `to`, where nothing needs converting or can be */
  const struct grid *grid;
  struct stencil cells;
};

static struct conversion_of_level conversion_at(const struct analysis *analysis, const struct observation *site) {
  struct conversion_of_level conversion = {0};
  const struct observable *host = host_of(analysis, kind_of(analysis, site));
  if (site->vertical == AT_SURFACE)
    conversion.to = analysis->surface;
  else if (host && site->vertical != (int)analysis->axis && !isnan(site->numbers[OBS_LEVEL]))
    conversion =
        (struct conversion_of_level){host->verticals[site->vertical].levels, host->verticals[analysis->axis].levels};
  if (!conversion.to) return conversion;
  conversion.grid = conversion.to->grid                        ? conversion.to->grid
                    : conversion.from && conversion.from->grid ? conversion.from->grid
                                                               : NULL;
  if (conversion.grid) conversion.cells = horizontal_stencil(conversion.grid, site->numbers, true);
  int64_t nearby = conversion.grid && !conversion.cells.count ? nearby_cell(conversion.grid, site->numbers) : 0;
  if (!conversion.cells.count) conversion.cells = stencil_between(nearby, nearby, 0);
  if (!conversion.grid) conversion.grid = analysis->ensemble.grids[0];
  return conversion;
}

void want_level_columns(struct context *ctx, const struct analysis *analysis) {
  for (int64_t i = 0; i < analysis->sites.count && ctx->ranks > 1; i++) {
    struct conversion_of_level conversion = conversion_at(analysis, &analysis->sites.observations[i]);
    for (int c = 0; c < conversion.cells.count; c++) {
      want_columns(ctx, conversion.from, conversion.grid, conversion.cells.indices[c]);
      want_columns(ctx, conversion.to, conversion.grid, conversion.cells.indices[c]);
    }
  }
}

static double scaled(bool logarithmic, double value) { return logarithmic ? log(value) : value; }

/* Beyond the outermost levels, the nearest two are extrapolated. */
static double convert_level(struct levels from, struct levels to, double level) {
  struct stencil stencil = vertical_stencil(from, level, &(int64_t){-1});
  if (!stencil.count) {
    int64_t end = nearest_level(from, level), next = -1;
    if (end < 0) return NAN;
    for (int64_t k = 0; k < from.count; k++)
      if (fabs(from.values[k] - from.values[end]) > 0 && (next < 0 || llabs(k - end) < llabs(next - end))) next = k;
    if (next < 0) return to.values[end];
    double start = scaled(from.logarithmic, from.values[end]);
    double share = (scaled(from.logarithmic, level) - start) / (scaled(from.logarithmic, from.values[next]) - start);
    stencil = (struct stencil){2, {end, next}, {1 - share, share}};
  }
  double sum = 0;
  for (int i = 0; i < stencil.count; i++)
    sum += stencil.weights[i] * scaled(to.logarithmic, to.values[stencil.indices[i]]);
  return to.logarithmic ? exp(sum) : sum;
}

static double level_at_site(struct analysis *analysis, struct column *mean, const struct observation *site,
                            const bool *logarithmic) {
  struct conversion_of_level conversion = conversion_at(analysis, site);
  if (!conversion.to) return site->vertical == (int)analysis->axis ? site->numbers[OBS_LEVEL] : NAN;
  double sum = 0, weight = 0;
  for (int c = 0; c < conversion.cells.count; c++) {
    move_column(&analysis->ensemble.scope, mean, conversion.grid, conversion.cells.indices[c]);
    struct levels to = {levels_of(conversion.to, mean), conversion.to->levels, 1, logarithmic[analysis->axis]};
    double level =
        !conversion.from
            ? to.values[0]
            : convert_level((struct levels){levels_of(conversion.from, mean), to.count, 1, logarithmic[site->vertical]},
                            to, site->numbers[OBS_LEVEL]);
    if (isfinite(level)) sum += conversion.cells.weights[c] * level, weight += conversion.cells.weights[c];
  }
  return sum / weight;
}

void find_site_levels(struct context *ctx, struct analysis *analysis) {
  struct sites *sites = &analysis->sites;
  struct column mean = new_column(ctx, &analysis->ensemble.scope, true);
  bool logarithmic[VERTICALS];
  for (enum vertical kind = ON_LEVELS; kind < VERTICALS; kind++)
    logarithmic[kind] = is_logarithmic(ctx, analysis, analysis->reference, kind);
  for (int64_t i = 0; i < sites->count; i++) {
    struct observation *site = &sites->observations[i];
    double level = site->numbers[OBS_SITE_LEVEL] = level_at_site(analysis, &mean, site, logarithmic);
    bool lost = isnan(level) && site->vertical != AT_SURFACE && !isnan(site->numbers[OBS_LEVEL]);
    if (!analysis->vertical || !(lost || (logarithmic[analysis->axis] && level <= 0))) continue;
    site->flag = FLAG_NO_LEVEL;
    site->numbers[OBS_SITE_LEVEL] = NAN;
  }
}
