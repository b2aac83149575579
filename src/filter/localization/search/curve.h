/* Morton's curve through cells of about a quarter of a cutoff. Sorted along it, neighbours in a list are near in space.
 * No result depends on it, only the speed. */
#ifndef KAIROS_CURVE_H
#define KAIROS_CURVE_H

#include "localization/search/box.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  double low[4], cells_per_unit[4];
  int bits[4], most_bits;
  int index_bits;
} kairos_curve;

/* Over `bounds` and `margin` around them, for `count` items. `chord` and `vertical` are the shortest cutoffs. */
kairos_curve kairos_curve_over(const kairos_geometry *geometry, const kairos_box *bounds, double margin, double chord,
                               double vertical, int64_t count);

/* From its highest bits down: `group` (below 8), whether there is a height, the place on the curve, and `index`. */
KAIROS_INLINE uint64_t kairos_key(const kairos_curve *curve, const double *position, int group, int64_t index) {
  uint64_t cells[4], place = 0;
  for (int axis = 0; axis < 4; axis++) {
    const double cell = (position[axis] - curve->low[axis]) * curve->cells_per_unit[axis];
    cells[axis] =
        (uint64_t)(int64_t)kairos_least(kairos_greatest(cell, 0), (double)((INT64_C(1) << curve->bits[axis]) - 1));
  }
  for (int bit = curve->most_bits - 1; bit >= 0; bit--) {
    for (int axis = 0; axis < 4; axis++) place = place << (bit < curve->bits[axis]) | (cells[axis] >> bit & 1);
  }
  const int without_height = position[KAIROS_HEIGHT] != position[KAIROS_HEIGHT];
  return (uint64_t)(2 * group + without_height) << 60 | place << curve->index_bits | (uint64_t)index;
}

KAIROS_INLINE int64_t kairos_index_in(const kairos_curve *curve, uint64_t key) {
  return (int64_t)(key & ((UINT64_C(1) << curve->index_bits) - 1));
}

/* Sorts by the bits from `first_bit` up; the lower ones must ascend where those are equal. Returns the one of the two
 * arrays that holds the result. */
uint64_t *kairos_sort_keys(uint64_t *keys, uint64_t *spare, int64_t count, int first_bit);

#ifdef __cplusplus
}
#endif

#endif
