/* Interpolates between a column's levels, or sums over them. */
#include "predict/in_column.h"

#include <string.h>

#include "grid/levels.h"

/* A site may lie this share of the ground's height or pressure below it, which is more than rounding explains. */
#define GROUND_TOLERANCE 1e-6

static const struct vertical_coordinate *coordinate_at(const struct observable *observable, int vertical,
                                                       double level) {
  if (vertical == AT_SURFACE || isnan(level) || !observable->verticals[vertical].levels) return NULL;
  return &observable->verticals[vertical];
}

const struct vertical_coordinate *coordinate_of(const struct description *description, const struct observation *site) {
  const struct match *match = match_of(description, site);
  if (match->weight_levels.count) return &match->observable->verticals[description->vertical.axis];
  return coordinate_at(match->observable, site->vertical, site->numbers[OBS_LEVEL]);
}

static bool is_underground(enum vertical kind, double level, double ground) {
  return (kind == HEIGHT ? ground - level : level - ground) > GROUND_TOLERANCE * fabs(ground);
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

/* One site's interpolation, as it goes from member to member. */
struct interpolation {
  const struct quantity *quantity;
  const struct vertical_coordinate *coordinate;
  struct column *column;
  double level;
  bool reaches;

  int64_t hint;
  int64_t indices[2];    /* of the levels around the site in the member before */
  const double *near[2]; /* all members' values on those */
};

/* Most members have the site well between the same two levels as the member before. */
static bool interpolate_as_before(const struct interpolation *at, struct levels levels, int64_t member, double *value) {
  if (!at->near[0] || at->indices[0] != at->hint || at->indices[1] != at->hint + 1) return false;
  double a = levels.values[at->hint * levels.stride];
  double b = levels.values[(at->hint + 1) * levels.stride];
  double share = share_between(levels, a, b, at->level);
  *value = (1 - share) * at->near[0][member] + share * at->near[1][member];
  return share > NEGLIGIBLE && share < 1 - NEGLIGIBLE && !nearly_equal(a, at->level) && !nearly_equal(b, at->level) &&
         !isnan(*value);
}

static void apply_stencil(struct interpolation *at, const struct stencil *stencil, int64_t first, int64_t count,
                          double *restrict values) {
  for (int i = 0; i < 2; i++) {
    int64_t index = stencil->indices[stencil->count > 1 ? i : 0];
    if (!at->near[i] || index != at->indices[i]) at->near[i] = level_of(at->quantity, at->column, index);
    at->indices[i] = index;
  }

  const double *upper = at->near[0];
  const double *lower = at->near[1];
  for (int64_t m = first; m < first + count; m++)
    values[m] = stencil->count == 1 ? upper[m] : stencil->weights[0] * upper[m] + stencil->weights[1] * lower[m];
  for (int64_t m = first; m < first + count && at->reaches; m++)
    if (isnan(values[m])) values[m] = at->near[stencil->weights[0] < 0.5][m];
}

enum verdict { INSIDE, OUTSIDE, ON_LAND };

/* For `count` members from `first` on, which have the same levels. */
static enum verdict interpolate_members(struct interpolation *at, struct levels levels, double ground, int64_t first,
                                        int64_t count, double *restrict values) {
  if (is_underground(at->coordinate->kind, at->level, ground)) return OUTSIDE;
  if (interpolate_as_before(at, levels, first, &values[first])) return INSIDE;

  struct stencil stencil = vertical_stencil(levels, at->level, &at->hint);
  if (!stencil.count && at->reaches) stencil = reach_outwards(at->coordinate, levels, at->level, ground);
  if (!stencil.count) return nearest_level(levels, at->level) < 0 ? ON_LAND : OUTSIDE;
  apply_stencil(at, &stencil, first, count, values);
  return INSIDE;
}

static bool interpolate_at(const struct column_operator *op, const struct observation *site, int vertical, double level,
                           double *restrict values) {
  const struct observable *observable = match_of(op->description, site)->observable;
  const struct vertical_coordinate *coordinate = coordinate_at(observable, vertical, level);
  struct column *column = op->column;
  if (!coordinate) {
    memcpy(values, level_of(observable->quantity, column, 0), column->width * sizeof *values);
    return true;
  }

  struct interpolation at = {
      observable->quantity, coordinate, column, level, op->description->config->observations.reaches_cell, .hint = -1};
  const double *all_levels = levels_of(coordinate->levels, column);
  const double *grounds = coordinate->ground ? level_of(coordinate->ground, column, 0) : NULL;
  bool differ = coordinate->levels->by_member || (grounds && coordinate->ground->by_member);
  int64_t alike = differ ? 1 : column->width;
  for (int64_t first = 0; first < column->width; first += alike) {
    struct levels levels = {all_levels + first, coordinate->levels->levels, column->width,
                            op->is_logarithmic[site->kind][vertical]};
    enum verdict verdict = interpolate_members(&at, levels, grounds ? grounds[first] : NAN, first, alike, values);
    if (verdict == INSIDE) continue;
    values[first] = NAN;
    if (first < op->description->ensemble->members) return verdict == ON_LAND; /* Land is masked, not outside. */
  }
  return true;
}

static bool sum_over_column(const struct column_operator *op, const struct observation *site, double *restrict values) {
  const struct match *match = match_of(op->description, site);
  int64_t width = op->column->width;
  memset(values, 0, width * sizeof *values);
  for (int64_t k = 0; k < match->weights.count; k++) {
    double weight = match->weights.items[k];
    if (weight == 0) continue;
    const double *terms = op->layer;
    if (!match->weight_levels.count)
      terms = level_of(match->observable->quantity, op->column, k);
    else if (!interpolate_at(op, site, op->description->vertical.axis, match->weight_levels.items[k], op->layer))
      return false;
    for (int64_t m = 0; m < width; m++) values[m] += weight * terms[m];
  }
  return true;
}

bool predict_in_column(const struct column_operator *op, const struct observation *site, double *values) {
  op->column->site_height = site->numbers[OBS_HEIGHT];
  if (match_of(op->description, site)->weights.count) return sum_over_column(op, site, values);
  return interpolate_at(op, site, site->vertical, site->numbers[OBS_LEVEL], values);
}
