#include "localization/search/curve.h"

enum { CELLS_PER_CUTOFF = 4, MOST_AXIS_BITS = 48, DIGIT_BITS = 8, FEW_KEYS = 40 };

static int bits_for(double cells) {
  int bits = 0;
  for (double covered = 1; bits < MOST_AXIS_BITS && covered < cells; covered *= 2) bits++;
  return bits;
}

kairos_curve kairos_curve_over(const kairos_geometry *geometry, const kairos_box *bounds, double margin, double chord,
                               double vertical, int64_t count) {
  kairos_curve curve = {.index_bits = bits_for((double)count)};
  double extents[4];
  int total = 0;
  for (int axis = 0; axis < 4; axis++) {
    const int horizontal = axis != KAIROS_HEIGHT, periodic = horizontal && isfinite(geometry->periods[axis]);
    const int used = horizontal ? geometry->sphere || axis < geometry->axes : geometry->vertical;
    const double cutoff = horizontal ? chord : vertical, around = horizontal ? margin : 2 * vertical;
    curve.low[axis] = periodic ? 0 : bounds->low[axis] - around;
    extents[axis] = periodic ? geometry->periods[axis] : bounds->high[axis] + around - curve.low[axis];
    if (!used || !(extents[axis] > 0 && isfinite(extents[axis]))) continue;
    curve.bits[axis] = bits_for(extents[axis] * CELLS_PER_CUTOFF / cutoff);
    curve.cells_per_unit[axis] = fmin(CELLS_PER_CUTOFF / cutoff, ldexp(1, curve.bits[axis]) / extents[axis]);
    total += curve.bits[axis];
  }
  for (int axis = 0; total + curve.index_bits > 60; axis = (axis + 1) % 4) {
    if (curve.bits[axis] > 0) curve.bits[axis]--, curve.cells_per_unit[axis] /= 2, total--;
  }
  for (int axis = 0; axis < 4; axis++) curve.most_bits = (int)kairos_greatest(curve.most_bits, curve.bits[axis]);
  return curve;
}

static void sort_few(uint64_t *keys, int64_t count) {
  for (int64_t i = 1, place; i < count; i++) {
    const uint64_t key = keys[i];
    for (place = i; place > 0 && keys[place - 1] > key; place--) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

/* By digits from the lowest up, leaving out the bits that all keys have alike. */
uint64_t *kairos_sort_keys(uint64_t *keys, uint64_t *spare, int64_t count, int first_bit) {
  if (count <= FEW_KEYS) return sort_few(keys, count), keys;
  uint64_t varying = 0;
  for (int64_t i = 1; i < count; i++) varying |= keys[i] ^ keys[0];
  for (varying = varying >> first_bit << first_bit; varying != 0;) {
    const int shift = __builtin_ctzll(varying);
    const uint64_t mask = varying >> shift & ((1 << DIGIT_BITS) - 1);
    uint32_t starts[(1 << DIGIT_BITS) + 1] = {0};
    for (int64_t i = 0; i < count; i++) starts[(keys[i] >> shift & mask) + 1]++;
    for (uint64_t digit = 1; digit <= mask; digit++) starts[digit] += starts[digit - 1];
    for (int64_t i = 0; i < count; i++) spare[starts[keys[i] >> shift & mask]++] = keys[i];
    uint64_t *sorted = spare;
    spare = keys, keys = sorted;
    varying &= ~(mask << shift);
  }
  return keys;
}
