/* A point is in each lane, and each of the group's references is broadcast to all of them. Neighbours have most of
 * theirs in common, and a coefficient of 0 adds exactly nothing.
 *
 * Entry (i, j) of a reference's transform is that of a symmetric root plus the mean's weight wᵢ. So its first row and
 * its lower triangle tell all, up to a constant in w, which no anomalies feel. */
#include "solver/rational/cpu/kernels/interpolated.h"

#include "solver/rational/cpu/kernels/product.h"

enum { ENTRIES = LANES == 8 ? 24 : 12 }; /* that are summed together */

typedef struct {
  vec coefficients[LANES * KAIROS_MAX_CORNERS];
  const double *transforms[LANES * KAIROS_MAX_CORNERS]; /* in ascending order */
  int count;
} references;

static void find_references(references *found, const workspace *work, const point_group *group) {
  const kairos_interpolation *from = work->batch->interpolation;
  const size_t size = (size_t)work->members * (work->members + 1);
  const double *each[LANES * KAIROS_MAX_CORNERS];
  int count = 0;
  for (int lane = 0; lane < group->count; lane++) {
    for (int64_t e = group->listed[lane] * from->corners, end = e + from->corners; e < end; e++) {
      const double *transform = from->transforms + from->references[e] * size;
      int r = count - 1;
      while (r >= 0 && each[r] != transform) r--;
      if (r < 0) each[r = count++] = transform, found->coefficients[r] = splat(0);
      found->coefficients[r][lane] += from->coefficients[e];
    }
  }
  for (int r = 0, place; r < count; r++) {
    const vec coefficients = found->coefficients[r];
    for (place = r; place > 0 && found->transforms[place - 1] > each[r]; place--)
      found->transforms[place] = found->transforms[place - 1],
      found->coefficients[place] = found->coefficients[place - 1];
    found->transforms[place] = each[r], found->coefficients[place] = coefficients;
  }
  found->count = count;
}

INLINE void sum_entries(const int count, const references *from, ptrdiff_t first, ptrdiff_t ahead, vec *out) {
  vec sum[ENTRIES];
  UNROLLED for (int j = 0; j < count; j++) sum[j] = splat(0);
  for (int r = 0; r < from->count; r++) {
    const double *entries = as_base(from->transforms[r] + first);
    UNROLLED for (int j = 0; j < count; j += KAIROS_CACHE_LINE / sizeof(double))
        __builtin_prefetch(entries + ahead + j);
    UNROLLED for (int j = 0; j < count; j++) sum[j] = add_product(sum[j], from->coefficients[r], splat(entries[j]));
  }
  UNROLLED for (int j = 0; j < count; j++) out[j] = sum[j];
}

/* Consecutive entries of the transforms, from `first` on. Those `ahead` are fetched meanwhile. */
static void interpolate(const references *from, ptrdiff_t first, int count, ptrdiff_t ahead, vec *out) {
  for (int done = 0, piece; done < count; done += piece) {
    piece = next_piece(count - done, ENTRIES);
    WITH_CONSTANT(constant, piece, ENTRIES, sum_entries(constant, from, first + done, ahead, out + done));
  }
}

void interpolate_weights(workspace *work, const point_group *group) {
  const int m = work->order = work->members, whole = group->path != PATH_DENSE;
  const ptrdiff_t width = m + 1;
  references from;
  find_references(&from, work, group);
  vec *first_row = work->scratch, *weights = work->mean_weights;
  interpolate(&from, 0, m, width, first_row);
  for (int i = 0; i < m; i++) {
    vec *row = work->root + (whole ? i * work->pitch : triangle_offset(i));
    interpolate(&from, i * width, i + 1, 2 * width, row);
    const vec weight = row[0] - first_row[i];
    for (int j = 0; j <= i; j++) row[j] -= weight;
    for (int j = 0; j < i && whole; j++) work->root[j * work->pitch + i] = row[j];
    weights[i] = weight;
    if (work->innovations > 1) interpolate(&from, i * width + m, 1, width, weights + work->pitch + i);
  }
}

void multiply_by_weights(workspace *work, const vec *anomalies, int count) {
  lane_product product = {.rows = count,
                          .columns = work->members,
                          .depth = work->members,
                          .left = anomalies,
                          .right = work->root,
                          .out = work->analysis,
                          .pitch = work->pitch,
                          .out_pitch = work->pitch,
                          .column_step = work->pitch,
                          .depth_step = 1};
  multiply_lanes(&product);
  product.columns = work->innovations, product.right = work->mean_weights, product.out += work->members;
  multiply_lanes(&product);
}
