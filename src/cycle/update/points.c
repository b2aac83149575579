/* Lists the points' coordinates and their inflation. */
#include "update/points.h"

#include <math.h>
#include <string.h>

#include "divide/memory_plan.h"
#include "grid/levels.h"

int64_t number_in_share(const struct description *description, const struct division *division, int rank, int64_t set,
                        int64_t layer, int64_t cell) {
  const struct point_set *sets = description->states.sets;
  int64_t piece = piece_of_cell(cells_of_rank(division, sets[set].variable->grid, rank), division->pieces, cell);
  int64_t number = 0;
  for (int64_t s = 0; s < description->states.set_count; s++) {
    struct cell_range share = cells_of_rank(division, sets[s].variable->grid, rank);
    struct cell_range cells = piece_of_share(share, division->pieces, piece);
    number += sets[s].layers * (cells.first - share.first);
    if (s < set) number += sets[s].layers * cells.count;
    if (s == set) number += layer * cells.count + cell - cells.first;
  }
  return number;
}

/* A cell without a position is land, and may be put anywhere. */
static void put_positions(struct context *ctx, const struct description *description, const struct forecast *forecast,
                          int64_t piece, int64_t set, double *coordinates) {
  const struct grid *grid = description->states.sets[set].variable->grid;
  const struct point_levels *levels = &forecast->point_levels[set];
  struct cell_range cells = cells_of_piece(forecast->values.division, grid, piece);
  struct field by_cell = levels->by_cell ? open_piece(ctx, levels->by_cell, piece) : (struct field){0};

  int axes = filter_axes(description);
  for (int64_t i = 0; i < cells.count; i++) {
    double position[2];
    cell_position(grid, has_position(grid, cells.first + i) ? cells.first + i : grid->inner_cell, position);
    for (int64_t layer = 0; layer < description->states.sets[set].layers; layer++) {
      int64_t point = layer * cells.count + i;
      double level = levels->by_cell ? field_value(&by_cell, point) : levels->common ? levels->common[layer] : NAN;
      put_position(description, coordinates + point * axes, position, level);
    }
  }
  if (levels->by_cell) close_piece(levels->by_cell, &by_cell);
}

static void put_inflation(struct context *ctx, const struct store *store, int64_t piece, double *inflation) {
  struct field field = open_piece(ctx, store, piece);
  memcpy(inflation, field.data, field_size(&field) * sizeof *inflation);
  close_piece(store, &field);
}

/* The point of a cell beside the site, at the nearest level. */
static int64_t point_beside(const struct description *description, const struct division *division, int64_t piece,
                            const struct points *points, const struct observation *site) {
  int64_t index = match_of(description, site)->home->set;
  const struct point_set *set = &description->states.sets[index];
  struct cell_range cells = cells_of_piece(division, set->variable->grid, piece);
  int64_t first_layer = points->firsts[index] + site->cell - cells.first;
  if (set->layers == 1) return first_layer;

  int axes = filter_axes(description);
  struct levels levels = {points->coordinates + first_layer * axes + axes - 1, set->layers, cells.count * axes, false};
  return first_layer + cells.count * larger(0, nearest_level(levels, site->numbers[OBS_SITE_LEVEL]));
}

/* A site takes the inflation of a point beside it. A reference of the lattice takes that of its nearest point, which a
 * site must not change, so with a lattice the site moves onto that point. One without a height stays without. */
static void share_inflation(const struct description *description, const struct points *points, int64_t beside,
                            int64_t site) {
  points->inflation[site] = points->inflation[beside];
  if (!(description->config->localization.weight_spacing > 0)) return;

  int axes = filter_axes(description);
  double *own = points->coordinates + site * axes;
  for (int axis = 0; axis < axes; axis++)
    if (!isnan(own[axis])) own[axis] = points->coordinates[beside * axes + axis];
}

static int64_t count_points(const struct description *description, const struct division *division, int64_t piece,
                            int64_t set) {
  const struct point_set *own = &description->states.sets[set];
  return own->layers * cells_of_piece(division, own->variable->grid, piece).count;
}

struct points list_points(struct context *ctx, const struct description *description, const struct forecast *forecast,
                          int64_t piece, struct records sites) {
  const struct division *division = forecast->values.division;
  int64_t sets = description->states.set_count;
  int64_t first_piece = needs_all_points(description->config) ? 0 : piece;
  int64_t end_piece = needs_all_points(description->config) ? division->pieces : piece + 1;
  int axes = filter_axes(description);

  struct points points = {.firsts = allocate(ctx, sets, sizeof *points.firsts)};
  for (int64_t p = first_piece; p < end_piece; p++)
    for (int64_t set = 0; set < sets; set++) points.on_grids += count_points(description, division, p, set);
  points.count = points.on_grids + sites.count;
  points.coordinates = allocate(ctx, points.count * axes, sizeof(double));
  if (forecast->inflation) points.inflation = allocate(ctx, points.count, sizeof(double));

  int64_t next = 0;
  for (int64_t p = first_piece; p < end_piece; p++)
    for (int64_t set = 0; set < sets; set++) {
      if (p == piece) points.firsts[set] = next;
      put_positions(ctx, description, forecast, p, set, points.coordinates + next * axes);
      if (forecast->inflation) put_inflation(ctx, forecast->inflation[set], p, points.inflation + next);
      next += count_points(description, division, p, set);
    }

  for (int64_t i = 0; i < sites.count; i++) {
    const struct observation *site = &sites.items[i];
    put_position(description, points.coordinates + (next + i) * axes, site->numbers, site->numbers[OBS_SITE_LEVEL]);
    if (forecast->inflation)
      share_inflation(description, &points, point_beside(description, division, piece, &points, site), next + i);
  }
  return points;
}

void release_points(const struct points *points) {
  release(points->firsts);
  release(points->coordinates);
  release(points->inflation);
}
