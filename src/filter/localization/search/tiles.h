/* A rank's points, in tiles: a few points that are near each other, and so share their candidate sites. No tile crosses
 * the border of a block of consecutive points, so a batch is made of whole tiles but at its ends. */
#ifndef KAIROS_TILES_H
#define KAIROS_TILES_H

#include "localization/search/curve.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KAIROS_TILE_POINTS = 32 /* at most; a GPU's warp takes one each */, KAIROS_BLOCK_POINTS = 2048 };

typedef struct {
  int64_t count;
  const double *positions;      /* [count][4] */
  const kairos_cutoff *cutoffs; /* [count], or NULL */
  kairos_cutoff cutoff;         /* of all, in that case */
  int64_t tiles;
  const int32_t *tile_starts; /* [tiles + 1] into `order` */
  const int32_t *order;       /* [count] the points, tile by tile */
} kairos_points;

KAIROS_INLINE kairos_cutoff kairos_cutoff_at(const kairos_points *points, int64_t point) {
  return points->cutoffs ? points->cutoffs[point] : points->cutoff;
}

/* Of those of a tile's points that are from `first` up to `end`. */
KAIROS_INLINE kairos_box kairos_tile_box(const kairos_points *points, int64_t tile, int64_t first, int64_t end) {
  kairos_box box = kairos_empty_box();
  for (int32_t place = points->tile_starts[tile]; place < points->tile_starts[tile + 1]; place++) {
    const int64_t point = points->order[place];
    if (point >= first && point < end)
      kairos_include_point(&box, points->positions + 4 * point, kairos_cutoff_at(points, point).chord);
  }
  return box;
}

/* Divides the block from point `first` on. Writes its part of `order`, and its tiles' starts to `starts` from `first`
 * on; returns their number. The curve is one for a block's points, and `vertical` is the shortest vertical cutoff. */
int kairos_tile_block(const kairos_points *points, const kairos_curve *curve, double vertical, int64_t first,
                      int32_t *order, int32_t *starts);

#ifdef __cplusplus
}
#endif

#endif
