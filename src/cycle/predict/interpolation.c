/* Each member's value at each site: interpolated within each column around it, on that member's levels, and then
 * between the columns. */
#include <stdlib.h>
#include <string.h>

#include "analysis.h"
#include "grid/levels.h"
#include "state/values/column.h"

enum { CORNERS = 4, VALUES_AT_ONCE = 1 << 22 };

/* The coordinate that a site is interpolated on, or NULL. */
static const struct vertical_coordinate *coordinate_of(const struct observable *observable,
                                                       const struct observation *site) {
  if (site->vertical == AT_SURFACE || isnan(site->numbers[OBS_LEVEL])) return NULL;
  const struct vertical_coordinate *coordinate = &observable->verticals[site->vertical];
  return coordinate->levels ? coordinate : NULL;
}

static const struct observable *interpolated(const struct analysis *analysis, const struct observation *site) {
  return site->row >= 0 ? NULL : kind_of(analysis, site)->observable;
}

void want_site_columns(struct context *ctx, const struct analysis *analysis) {
  for (int64_t i = 0; i < analysis->sites.count && ctx->ranks > 1; i++) {
    const struct observation *site = &analysis->sites.observations[i];
    const struct observable *observable = interpolated(analysis, site);
    if (!observable) continue;
    const struct grid *grid = observable->quantity->grid;
    const struct vertical_coordinate *coordinate = kind_of(analysis, site)->weight_levels
                                                       ? &observable->verticals[analysis->axis]
                                                       : coordinate_of(observable, site);
    struct stencil cells = horizontal_stencil(grid, site->numbers, analysis->reach);
    for (int c = 0; c < cells.count; c++) {
      want_columns(ctx, observable->quantity, grid, cells.indices[c]);
      want_columns(ctx, observable->ground, grid, cells.indices[c]);
      if (coordinate)
        want_columns(ctx, coordinate->levels, grid, cells.indices[c]),
            want_columns(ctx, coordinate->ground, grid, cells.indices[c]);
    }
  }
}

/* ---- Within a column ---- */

static bool is_underground(enum vertical kind, double level, double ground) {
  return (kind == HEIGHT ? ground - level : level - ground) > 1e-6 * fabs(ground);
}

/* A model's own outermost layers end at the ground and at the sea's surface; others, half a step beyond their level. */
static struct stencil reach_outwards(const struct vertical_coordinate *coordinate, struct levels levels, double level,
                                     double ground) {
  int64_t end = nearest_level(levels, level);
  if (end < 0) return (struct stencil){0};
  double outermost = levels.values[end * levels.stride];
  bool to_ground = !isnan(ground) && (level - outermost) * (ground - outermost) > 0;
  bool to_surface = coordinate->kind == DEPTH && level >= 0 && level < outermost;
  bool reached = (coordinate->levels->by_cell && (to_ground || to_surface)) || is_in_outer_half(levels, end, level);
  return reached ? stencil_between(end, end, 0) : (struct stencil){0};
}

/* One site's need of one column. */
struct visit {
  const struct grid *grid;
  int32_t cell, slot;
  int32_t next; /* of the same column, or 0 */
  bool leads;   /* it is the first there */
};

/* Some sites' columns, with a slot for each corner of each. */
struct batch {
  struct observation *sites;
  int64_t count, room;
  struct stencil *stencils;
  struct visit *visits;
  int32_t *latest; /* a hash table of each column's last visit, counting from 1 */
  bool *inside;
  double *values; /* [slot][member] */
};

struct predictor {
  struct analysis *analysis;
  struct column column;
  bool (*logarithmic)[VERTICALS]; /* by kind */
  struct batch batch;
  double *layer; /* a value for each member */
};

/* Most members have the site well between the same two levels as the member before. */
static bool interpolate_as_before(struct levels levels, int64_t index, double level, double first, double second,
                                  double *value) {
  double a = levels.values[index * levels.stride], b = levels.values[(index + 1) * levels.stride];
  double share = share_between(levels, a, b, level);
  *value = (1 - share) * first + share * second;
  return share > NEGLIGIBLE && share < 1 - NEGLIGIBLE && !nearly_equal(a, level) && !nearly_equal(b, level) &&
         !isnan(*value);
}

/* Returns whether the site lies within the column, for all members. */
static bool interpolate_in_column(struct predictor *predictor, const struct observation *site,
                                  double *restrict values) {
  const struct observable *observable = kind_of(predictor->analysis, site)->observable;
  const struct vertical_coordinate *coordinate = coordinate_of(observable, site);
  struct column *column = &predictor->column;
  column->site_height = site->numbers[OBS_HEIGHT];
  if (!coordinate)
    return memcpy(values, level_of(observable->quantity, column, 0), column->width * sizeof *values), true;

  const double *all = levels_of(coordinate->levels, column), level = site->numbers[OBS_LEVEL];
  const double *grounds = coordinate->ground ? level_of(coordinate->ground, column, 0) : NULL, *near[2] = {NULL, NULL};
  bool by_member = coordinate->levels->by_member || (grounds && coordinate->ground->by_member);
  int64_t hint = -1, held[2] = {-1, -1}, alike = by_member ? 1 : column->width; /* members with the same levels */
  for (int64_t first = 0; first < column->width; first += alike) {
    struct levels levels = {all + first, coordinate->levels->levels, column->width,
                            predictor->logarithmic[site->kind][site->vertical]};
    double ground = grounds ? grounds[first] : NAN;
    if (is_underground(coordinate->kind, level, ground)) return false;
    if (first > 0 && held[0] == hint && held[1] == hint + 1 &&
        interpolate_as_before(levels, hint, level, near[0][first], near[1][first], &values[first]))
      continue;
    struct stencil stencil = vertical_stencil(levels, level, &hint);
    if (!stencil.count && predictor->analysis->reach) stencil = reach_outwards(coordinate, levels, level, ground);
    if (!stencil.count) return values[first] = NAN, nearest_level(levels, level) < 0; /* land is masked, not outside */
    for (int i = 0; i < 2; i++) {
      int64_t index = stencil.indices[stencil.count > 1 ? i : 0];
      if (!near[i] || index != held[i]) near[i] = level_of(observable->quantity, column, held[i] = index);
    }
    for (int64_t m = first; m < first + alike; m++)
      values[m] = stencil.count == 1 ? near[0][m] : stencil.weights[0] * near[0][m] + stencil.weights[1] * near[1][m];
    for (int64_t m = first; m < first + alike && predictor->analysis->reach; m++)
      if (isnan(values[m])) values[m] = near[stencil.weights[0] < 0.5][m];
  }
  return true;
}

/* The same for a weighted sum over levels. */
static bool sum_over_column(struct predictor *predictor, const struct observation *site, double *restrict values) {
  const struct kind *kind = kind_of(predictor->analysis, site);
  struct column *column = &predictor->column;
  struct observation layer = *site;
  layer.vertical = (int8_t)predictor->analysis->axis;
  column->site_height = site->numbers[OBS_HEIGHT];
  memset(values, 0, column->width * sizeof *values);
  for (int64_t k = 0; k < kind->weight_count; k++) {
    if (kind->weights[k] == 0) continue;
    if (kind->weight_levels) {
      layer.numbers[OBS_LEVEL] = kind->weight_levels[k];
      memset(predictor->layer, 0, column->width * sizeof *values);
      if (!interpolate_in_column(predictor, &layer, predictor->layer)) return false;
    }
    const double *terms = kind->weight_levels ? predictor->layer : level_of(kind->observable->quantity, column, k);
    for (int64_t m = 0; m < column->width; m++) values[m] += kind->weights[k] * terms[m];
  }
  return true;
}

/* ---- Between columns ---- */

/* Chains each column's visits. */
static void link_visits(const struct batch *batch, int32_t count) {
  struct visit *visits = batch->visits;
  uint32_t size = 2 * (uint32_t)count;
  memset(batch->latest, 0, size * sizeof *batch->latest);
  for (int32_t v = 0; v < count; v++) {
    uint32_t at = (uint64_t)((uint32_t)visits[v].cell * 0x9E3779B9u) * size >> 32;
    int32_t other;
    while ((other = batch->latest[at]) &&
           (visits[other - 1].cell != visits[v].cell || visits[other - 1].grid != visits[v].grid))
      at = at + 1 == size ? 0 : at + 1;
    if (other) visits[other - 1].next = v;
    visits[v].leads = !other, batch->latest[at] = v + 1;
  }
}

/* A column is fetched or computed once for all its sites. */
static void visit_columns(struct predictor *predictor, const struct batch *batch) {
  struct analysis *analysis = predictor->analysis;
  int32_t count = 0;
  for (int32_t i = 0; i < batch->count; i++) {
    const struct observable *observable = interpolated(analysis, &batch->sites[i]);
    if (!observable) continue;
    const struct grid *grid = observable->quantity->grid;
    batch->stencils[i] = horizontal_stencil(grid, batch->sites[i].numbers, analysis->reach);
    for (int c = 0; c < batch->stencils[i].count; c++)
      batch->visits[count++] = (struct visit){grid, (int32_t)batch->stencils[i].indices[c], CORNERS * i + c};
  }
  link_visits(batch, count);
  for (const struct visit *first = batch->visits; first < batch->visits + count; first++) {
    if (!first->leads) continue;
    move_column(&analysis->ensemble.scope, &predictor->column, first->grid, first->cell);
    for (const struct visit *visit = first; visit; visit = visit->next ? batch->visits + visit->next : NULL) {
      const struct observation *site = &batch->sites[visit->slot / CORNERS];
      double *values = batch->values + visit->slot * predictor->column.width;
      batch->inside[visit->slot] = kind_of(analysis, site)->weights ? sum_over_column(predictor, site, values)
                                                                    : interpolate_in_column(predictor, site, values);
    }
  }
}

/* In integers, which the compiler may sum in any order: only an exponent of all ones carries into the sign. */
static bool are_finite(const double *values, int64_t count) {
  uint64_t carries = 0, bits;
  for (int64_t i = 0; i < count; i++) {
    memcpy(&bits, &values[i], sizeof bits);
    carries |= (bits & INT64_MAX) + ((uint64_t)1 << 52);
  }
  return !(carries >> 63);
}

/* With `Reach: Cell`, a site in a cell that has a value does without those beside it that have none. Leaves the result
 * in the site's first slot, and returns its flag. */
static int8_t combine(const struct batch *batch, int64_t i, int64_t members, bool reach) {
  const struct stencil *stencil = &batch->stencils[i];
  double *values = batch->values + CORNERS * i * members, weights[CORNERS] = {0}, total = 0, heaviest[2] = {0, 0};
  bool outside = stencil->count == 0;
  for (int c = 0; c < stencil->count; c++) {
    bool valid = batch->inside[CORNERS * i + c] && are_finite(values + c * members, members);
    outside |= !batch->inside[CORNERS * i + c];
    total += weights[c] = valid ? stencil->weights[c] : 0;
    if (stencil->weights[c] > heaviest[valid]) heaviest[valid] = stencil->weights[c];
  }
  if (total == 0 || heaviest[false] > (reach ? heaviest[true] : 0)) {
    for (int64_t m = 0; m < members; m++) values[m] = NAN;
    return outside ? FLAG_OUTSIDE : KAIROS_FLAG_USED;
  }
  for (int64_t m = 0; m < members; m++) values[m] = weights[0] > 0 ? weights[0] / total * values[m] : 0;
  for (int c = 1; c < stencil->count; c++) {
    double weight = weights[c] / total;
    for (int64_t m = 0; m < members && weight > 0; m++) values[m] += weight * values[c * members + m];
  }
  return KAIROS_FLAG_USED;
}

static void predict_batch(struct predictor *predictor, bool sets_flags, double *predicted, int64_t stride) {
  enum { TOGETHER = 16 }; /* sites, so that each member's are written side by side */
  const struct analysis *analysis = predictor->analysis;
  const struct batch *batch = &predictor->batch;
  int64_t members = predictor->column.width;
  visit_columns(predictor, batch);
  for (int64_t first = 0; first < batch->count; first += TOGETHER) {
    const double *rows[TOGETHER];
    int64_t count = smaller(TOGETHER, batch->count - first);
    for (int64_t i = first; i < first + count; i++) {
      struct observation *site = &batch->sites[i];
      int8_t flag = site->row < 0 ? combine(batch, i, members, analysis->reach) : 0;
      if (flag && sets_flags) site->flag = flag;
      rows[i - first] =
          site->row < 0 ? batch->values + CORNERS * i * members : analysis->sites.predictions + site->row * members;
    }
    for (int64_t m = 0; m < members; m++)
      for (int64_t i = 0; i < count; i++) predicted[m * stride + first + i] = rows[i][m];
  }
}

void predict_sites(struct predictor *predictor, struct observation *sites, int64_t count, bool sets_flags,
                   double *predicted) {
  struct batch *batch = &predictor->batch;
  for (int64_t first = 0; first < count; first += batch->room) {
    batch->sites = sites + first, batch->count = smaller(batch->room, count - first);
    predict_batch(predictor, sets_flags, predicted + first, count);
  }
}

struct predictor *new_predictor(struct context *ctx, struct analysis *analysis) {
  const struct table *table = &analysis->table;
  struct predictor *predictor = allocate(ctx, 1, sizeof *predictor);
  *predictor = (struct predictor){analysis, new_column(ctx, &analysis->ensemble.scope, false),
                                  allocate(ctx, table->kind_count, sizeof *predictor->logarithmic)};
  bool computes = false;
  for (int32_t k = 0; k < table->kind_count; k++)
    for (enum vertical kind = ON_LEVELS; kind < VERTICALS && table->kinds[k].observable; kind++) {
      const struct observable *observable = table->kinds[k].observable;
      predictor->logarithmic[k][kind] = is_logarithmic(ctx, analysis, observable, kind);
      computes |= observable->quantity->operation != STORED ||
                  (observable->verticals[kind].levels && observable->verticals[kind].levels->by_cell);
    }
  int64_t members = analysis->ensemble.members;
  predictor->layer = allocate(ctx, members, sizeof(double));
  int64_t room =
      smaller(analysis->sites.count, (computes ? VALUES_AT_ONCE : VALUES_AT_ONCE / 128) / (CORNERS * members)) + 1;
  predictor->batch = (struct batch){NULL,
                                    0,
                                    room,
                                    allocate(ctx, room, sizeof(struct stencil)),
                                    allocate(ctx, CORNERS * room, sizeof(struct visit)),
                                    allocate(ctx, 2 * CORNERS * room, sizeof(int32_t)),
                                    allocate(ctx, CORNERS * room, sizeof(bool)),
                                    allocate(ctx, CORNERS * room * members, sizeof(double))};
  return predictor;
}

void free_predictor(struct predictor *predictor) {
  struct batch *batch = &predictor->batch;
  release(batch->stencils), release(batch->visits), release(batch->latest), release(batch->inside),
      release(batch->values);
  release(predictor->logarithmic), release(predictor);
}
