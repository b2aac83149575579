/* Converts the sites' levels to the localization's coordinate, and compares stations with the model's ground. */
#include "predict/site_levels.h"

#include <stdlib.h>

#include "grid/levels.h"
#include "predict/sweep.h"
#include "support/threads.h"

struct leveller {
  const struct description *description;
  const struct sites *sites;
  struct window *window;
  struct column **columns; /* by thread */
  bool is_logarithmic[VERTICALS];
  double *levels;
  int8_t *flags;
};

/* ---- Levels ---- */

struct route {
  const struct quantity *from; /* NULL at the surface */
  const struct quantity *to;   /* NULL where nothing needs converting, or can be converted */
  const struct grid *grid;
  struct stencil cells;
};

static struct route route_of(const struct description *description, const struct observation *site) {
  const struct vertical_plan *vertical = &description->vertical;
  const struct observable *host = match_of(description, site)->placement.host;
  struct route route = {0};
  if (site->vertical == AT_SURFACE)
    route.to = vertical->surface;
  else if (host && site->vertical != (int)vertical->axis && !isnan(site->numbers[OBS_LEVEL]))
    route = (struct route){host->verticals[site->vertical].levels, host->verticals[vertical->axis].levels};
  if (!route.to) return route;

  route.grid = route.to->grid;
  if (!route.grid && route.from) route.grid = route.from->grid;
  if (!route.grid) return (struct route){route.from, route.to, main_grid(description), stencil_between(0, 0, 0)};

  route.cells = horizontal_stencil(route.grid, site->numbers, true);
  if (route.cells.count) return route;
  int64_t nearby = nearby_cell(route.grid, site->numbers);
  route.cells = stencil_between(nearby, nearby, 0);
  return route;
}

static double scaled(bool logarithmic, double value) { return logarithmic ? log(value) : value; }

/* Beyond the outermost levels, the nearest two are extrapolated. */
static double convert_level(struct levels from, struct levels to, double level) {
  struct stencil stencil = vertical_stencil(from, level, &(int64_t){-1});
  if (!stencil.count) {
    int64_t end = nearest_level(from, level);
    if (end < 0) return NAN;
    int64_t next = -1;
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

static double level_of_site(const struct leveller *leveller, struct column *mean, const struct observation *site) {
  enum vertical axis = leveller->description->vertical.axis;
  struct route route = route_of(leveller->description, site);
  if (!route.to) return site->vertical == (int)axis ? site->numbers[OBS_LEVEL] : NAN;

  double sum = 0;
  double weight = 0;
  for (int c = 0; c < route.cells.count; c++) {
    move_column(mean, route.grid, route.cells.indices[c]);
    struct levels to = {levels_of(route.to, mean), route.to->levels, 1, leveller->is_logarithmic[axis]};
    double level = to.values[0];
    if (route.from) {
      struct levels from = {levels_of(route.from, mean), to.count, 1, leveller->is_logarithmic[site->vertical]};
      level = convert_level(from, to, site->numbers[OBS_LEVEL]);
    }
    if (!isfinite(level)) continue;
    sum += route.cells.weights[c] * level;
    weight += route.cells.weights[c];
  }
  return sum / weight;
}

/* ---- Stations ---- */

static const struct observable *station_of(const struct description *description, const struct observation *site) {
  const struct observable *observable = match_of(description, site)->observable;
  return observable && observable->ground ? observable : NULL;
}

static struct stencil cells_of_station(const struct description *description, const struct observation *site) {
  const struct grid *grid = station_of(description, site)->quantity->grid;
  return horizontal_stencil(grid, site->numbers, description->config->observations.reaches_cell);
}

static bool is_far_from_ground(const struct description *description, struct column *mean,
                               const struct observation *site) {
  const struct observable *station = station_of(description, site);
  if (!station) return false;

  struct stencil cells = cells_of_station(description, site);
  double sum = 0;
  double weight = 0;
  for (int c = 0; c < cells.count; c++) {
    move_column(mean, station->quantity->grid, cells.indices[c]);
    double height = level_of(station->ground, mean, 0)[0];
    if (isnan(height)) continue;
    sum += cells.weights[c] * height;
    weight += cells.weights[c];
  }
  double greatest = description->config->observations.max_elevation_difference;
  return weight > 0 && fabs(site->numbers[OBS_HEIGHT] - sum / weight) > greatest;
}

/* ---- All sites ---- */

static void want_site(struct context *ctx, void *owner, int64_t index) {
  const struct leveller *leveller = owner;
  const struct observation *site = &leveller->sites->placed.items[index];
  struct route route = route_of(leveller->description, site);
  for (int c = 0; c < route.cells.count; c++) {
    want_columns(ctx, leveller->window, route.from, route.grid, route.cells.indices[c]);
    want_columns(ctx, leveller->window, route.to, route.grid, route.cells.indices[c]);
  }

  const struct observable *station = station_of(leveller->description, site);
  struct stencil cells = station ? cells_of_station(leveller->description, site) : (struct stencil){0};
  for (int c = 0; station && c < cells.count; c++)
    want_columns(ctx, leveller->window, station->ground, station->quantity->grid, cells.indices[c]);
}

static void place_sites(void *owner, int64_t first, int64_t count, int thread) {
  const struct leveller *leveller = owner;
  const struct vertical_plan *vertical = &leveller->description->vertical;
  for (int64_t i = first; i < first + count; i++) {
    const struct observation *site = &leveller->sites->placed.items[i];
    double level = level_of_site(leveller, leveller->columns[thread], site);
    bool is_lost = isnan(level) && site->vertical != AT_SURFACE && !isnan(site->numbers[OBS_LEVEL]);
    bool is_unusable = vertical->localizes && (is_lost || (leveller->is_logarithmic[vertical->axis] && level <= 0));

    leveller->levels[i] = is_unusable ? NAN : level;
    if (is_unusable)
      leveller->flags[i] = FLAG_NO_LEVEL;
    else if (is_far_from_ground(leveller->description, leveller->columns[thread], site))
      leveller->flags[i] = FLAG_FAR_FROM_GROUND;
  }
}

static void add_quantity(struct context *ctx, const struct leveller *leveller, int threads,
                         const struct quantity *quantity) {
  add_to_window(ctx, leveller->window, quantity);
  for (int t = 0; t < threads; t++) add_to_column(ctx, leveller->columns[t], quantity);
}

static void add_quantities_of(struct context *ctx, const struct leveller *leveller, int threads,
                              const struct match *match) {
  const struct vertical_plan *vertical = &leveller->description->vertical;
  const struct placement *placement = &match->placement;
  if (placement->at_surface) add_quantity(ctx, leveller, threads, vertical->surface);
  if (match->observable) add_quantity(ctx, leveller, threads, match->observable->ground);
  for (int w = 0; w < placement->way_count && placement->host; w++) {
    if (placement->ways[w].to == vertical->axis) continue;
    add_quantity(ctx, leveller, threads, placement->host->verticals[placement->ways[w].to].levels);
    add_quantity(ctx, leveller, threads, placement->host->verticals[vertical->axis].levels);
  }
}

void find_site_levels(struct context *ctx, const struct description *description, const struct state_values *values,
                      const struct sites *sites, double *levels, int8_t *flags) {
  enum { SITES_PER_BATCH = 512 };
  int threads = threads_for(ctx, sites->placed.count * values->members);
  struct leveller leveller = {description, sites, new_window(ctx, values->stores)};
  leveller.levels = levels;
  leveller.flags = flags;
  for (enum vertical kind = ON_LEVELS; kind < VERTICALS; kind++)
    leveller.is_logarithmic[kind] = is_logarithmic(&description->vertical, description->vertical.reference, kind);

  leveller.columns = allocate(ctx, threads, sizeof(struct column *));
  for (int t = 0; t < threads; t++) leveller.columns[t] = new_column(ctx, leveller.window, values->members, true);
  for (int32_t k = 0; k < description->matches.count; k++)
    add_quantities_of(ctx, &leveller, threads, &description->matches.items[k]);

  sweep_sites(ctx, &(struct sweep){values->division, sites, leveller.window, threads, SITES_PER_BATCH, want_site,
                                   place_sites, &leveller});

  for (int t = 0; t < threads; t++) release_column(leveller.columns[t]);
  release_window(leveller.window);
}
