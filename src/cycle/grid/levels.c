/* Searches a column of levels, which may be out of order or have vanished in places. */
#include "grid/levels.h"

#include <math.h>

static double level_at(struct levels levels, int64_t index) { return levels.values[index * levels.stride]; }

/* Leaves the stencil empty unless the value is at one of two levels or between them. */
static bool try_between(struct levels levels, int64_t first, int64_t second, double value, struct stencil *stencil) {
  double a = level_at(levels, first);
  double b = level_at(levels, second);
  double share = nearly_equal(a, value) ? 0 : nearly_equal(b, value) ? 1 : share_between(levels, a, b, value);
  if (isnan(share)) return false;
  *stencil = stencil_between(first, second, share);
  return true;
}

struct stencil vertical_stencil(struct levels levels, double value, int64_t *hint) {
  struct stencil stencil = {0};
  int64_t last = levels.count - 1;
  if (*hint >= 0 && *hint < last && try_between(levels, *hint, *hint + 1, value, &stencil)) return stencil;

  *hint = bracket(levels.values, levels.count, levels.stride, value);
  if (try_between(levels, *hint, smaller(*hint + 1, last), value, &stencil)) return stencil;

  /* Bisection can miss where levels have vanished or are out of order. */
  int64_t before = -1;
  for (int64_t k = 0; k <= last; k++) {
    if (isnan(level_at(levels, k))) continue;
    if (try_between(levels, before < 0 ? k : before, k, value, &stencil)) break;
    before = k;
  }
  return stencil;
}

int64_t nearest_level(struct levels levels, double value) {
  int64_t nearest = -1;
  double least = INFINITY;
  for (int64_t k = 0; k < levels.count; k++) {
    double distance = fabs(level_at(levels, k) - value);
    if (!(distance < least)) continue;
    least = distance;
    nearest = k;
  }
  return nearest;
}

bool is_in_outer_half(struct levels levels, int64_t end, double value) {
  double outermost = level_at(levels, end);
  double spacing = INFINITY;
  for (int64_t k = 0; k < levels.count; k++) {
    double distance = fabs(distance_between(levels, outermost, level_at(levels, k)));
    if (distance > 0 && distance < spacing) spacing = distance;
  }
  return spacing < INFINITY && fabs(distance_between(levels, outermost, value)) <= spacing * HALF_A_STEP;
}

bool is_monotonic(const double *values, int64_t count) {
  for (int64_t i = 1; i < count; i++)
    if (!((values[i] - values[i - 1]) * (values[1] - values[0]) > 0)) return false;
  return count == 0 || isfinite(values[0]);
}
