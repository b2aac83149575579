/* Where a level lies in a column. */
#ifndef KAIROS_LEVELS_H
#define KAIROS_LEVELS_H

#include "grid/stencil.h"

/* A column's vertical coordinate. It may ascend or descend, and repeat. Levels at NaN have vanished. */
struct levels {
  const double *values;
  int64_t count, stride;
  bool logarithmic;
};

static inline double distance_between(struct levels levels, double from, double to) {
  return levels.logarithmic && from > 0 && to > 0 ? log(to / from) : to - from;
}

/* How far a value lies from the level `a` towards `b`; NaN unless it is strictly between them. */
static inline double share_between(struct levels levels, double a, double b, double value) {
  if (!((value - a) * (b - value) > 0)) return NAN;
  return a > 0 && b > 0 ? distance_between(levels, a, value) / distance_between(levels, a, b) : (value - a) / (b - a);
}

/* The one level or the two that a value lies at or between; empty beyond the outermost. `*hint` is the index at which
 * to look first, and becomes that for the next search. */
struct stencil vertical_stencil(struct levels levels, double value, int64_t *hint);

/* The level that is nearest to a value, or -1 if all have vanished. */
int64_t nearest_level(struct levels levels, double value);

/* Whether a value beyond the outermost level `end` is nearer to it than half the way to the next one inside. */
bool is_in_outer_half(struct levels levels, int64_t end, double value);

/* Whether values strictly ascend or strictly descend. NaN does neither. */
bool is_monotonic(const double *values, int64_t count);

#endif
