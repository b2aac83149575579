#include "localization/search/tiles.h"

enum { WIDEST_TILE = 4 /* cutoffs; points further apart have too few sites in common */ };

typedef struct {
  const kairos_points *points;
  double vertical;
  const uint64_t *keys;
  const int32_t *order;
  int index_bits;
  int32_t first, *starts;
} block;

static int is_compact(const block *b, int begin, int end) {
  kairos_box box = kairos_empty_box();
  for (int place = begin; place < end; place++) {
    const int64_t point = b->order[place];
    kairos_include_point(&box, b->points->positions + 4 * point, kairos_cutoff_at(b->points, point).chord);
  }
  for (int axis = 0; axis < 4; axis++) {
    const double extent = box.high[axis] - box.low[axis], cutoff = axis == KAIROS_HEIGHT ? b->vertical : box.chord;
    if (isfinite(extent) && extent > WIDEST_TILE * cutoff) return 0;
  }
  return 1;
}

/* Cuts where the curve leaves the largest cell, or else in the middle. */
static void divide(block *b, int begin, int end) {
  if (end - begin <= KAIROS_TILE_POINTS && is_compact(b, begin, end)) {
    *b->starts++ = b->first + begin;
    return;
  }
  const uint64_t differing = (b->keys[begin] ^ b->keys[end - 1]) >> b->index_bits;
  int middle = (begin + end) / 2;
  if (differing) {
    const int bit = 63 - __builtin_clzll(differing) + b->index_bits;
    for (middle = begin; !(b->keys[middle] >> bit & 1);) middle++;
  }
  divide(b, begin, middle);
  divide(b, middle, end);
}

int kairos_tile_block(const kairos_points *points, const kairos_curve *curve, double vertical, int64_t first,
                      int32_t *order, int32_t *starts) {
  const int count = (int)(points->count - first < KAIROS_BLOCK_POINTS ? points->count - first : KAIROS_BLOCK_POINTS);
  uint64_t keys[KAIROS_BLOCK_POINTS], spare[KAIROS_BLOCK_POINTS];
  for (int i = 0; i < count; i++) keys[i] = kairos_key(curve, points->positions + 4 * (first + i), 0, i);
  const uint64_t *sorted = kairos_sort_keys(keys, spare, count, curve->index_bits);
  for (int i = 0; i < count; i++) order[first + i] = (int32_t)(first + kairos_index_in(curve, sorted[i]));
  block b = {points, vertical, sorted, order + first, curve->index_bits, (int32_t)first, starts + first};
  divide(&b, 0, count);
  return (int)(b.starts - (starts + first));
}
