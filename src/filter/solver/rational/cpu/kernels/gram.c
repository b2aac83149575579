/* Each point's product is vectorised over its members, as strips.h lays it out, since points do not share their
 * observations. Transposing each square of the sums then leaves a point in each lane. Nothing is packed: a strip scales
 * one vector of an observation by q, and multiplies it by that observation's own numbers. */
#include "solver/rational/cpu/kernels/gram.h"

#include "solver/rational/cpu/kernels/strips.h"

enum {
  STRIP_VECTORS = LANES == 8 ? 26 : 13, /* fill the registers */
  PREFETCH_VECTORS = 128,               /* sums by sites have long left the cache */
  CHUNK = 256                           /* observations that stay in the cache for all strips */
};

typedef struct {
  int count, continued;
  const double *weights;
  const double *rows[CHUNK];
} chunk;

INLINE void sum_strip(const int diagonals, const int count, const chunk *from, const strip *s, vec *const *slots) {
  const ptrdiff_t column = s->column, row = s->row;
  vec sum[STRIP_VECTORS];
  UNROLLED for (int i = 0; i < count; i++) sum[i] = from->continued ? *slots[i] : splat(0);
  for (int k = 0, end = from->count; k < end; k++) {
    const double *scalars = as_base(from->rows[k] + row);
    const vec own = load_unaligned(from->rows[k] + column), scaled = in_register(from->weights[k] * own);
    UNROLLED for (int i = 0; i < count; i++) sum[i] =
        add_product(sum[i], scaled, i < diagonals ? rotated(own, i) : splat(scalars[i - diagonals]));
  }
  UNROLLED for (int i = 0; i < count; i++) * slots[i] = sum[i];
}

INLINE vec *row_of(const workspace *work, int row) {
  const int m = work->members;
  return row < m ? work->matrix + triangle_offset(row) : work->mean_weights + (row - m) * work->pitch;
}

static void sum_chunk(const workspace *work, const chunk *from, int lane) {
  for (strip s = {0}; next_strip(work, &s, STRIP_VECTORS);) {
    vec *slots[STRIP_VECTORS];
    for (int i = 0; i < s.count; i++) slots[i] = row_of(work, row_in_strip(&s, i)) + s.column + lane;
    WITH_STRIP(&s, STRIP_VECTORS, sum_strip(diagonals, count, from, &s, slots));
  }
}

static void sum_observations(const workspace *work, int64_t point, int lane) {
  const kairos_batch *batch = work->batch;
  const size_t begin = batch->offsets[point], end = batch->offsets[point + 1];
  chunk observations;
  for (size_t first = begin; first < end; first += observations.count) {
    observations.count = next_piece((int)(end - first), CHUNK);
    observations.continued = first > begin, observations.weights = batch->weights + first;
    for (int k = 0; k < observations.count; k++) observations.rows[k] = observation_row(batch, first + k);
    sum_chunk(work, &observations, lane);
  }
}

static int have_equal_rows(const kairos_batch *batch, int64_t a, int64_t b) {
  const size_t length = row_length(batch, a), first = batch->offsets[a], second = batch->offsets[b];
  return length == (size_t)row_length(batch, b) &&
         !memcmp(batch->weights + first, batch->weights + second, length * sizeof *batch->weights) &&
         !memcmp(batch->columns + first, batch->columns + second, length * sizeof *batch->columns);
}

/* Gives the lane that holds each point's sums. Levels without a vertical cutoff share theirs. */
static void sum_group(const workspace *work, const point_group *group, int *lanes) {
  for (int lane = 0; lane < LANES; lane++) {
    const int repeats =
        lane >= group->count ||
        (lane > 0 && !group->sums && have_equal_rows(work->batch, group->point[lane - 1], group->point[lane]));
    lanes[lane] = repeats ? lanes[lane - 1] : lane;
    if (!repeats && !group->sums) sum_observations(work, group->point[lane], lane);
  }
}

INLINE void transpose_square(vec *to, const vec *from, const int *lanes, vec scale) {
  vec rows[LANES];
  UNROLLED for (int lane = 0; lane < LANES; lane++) rows[lane] = from[lanes[lane]];
  transpose(rows);
  UNROLLED for (int j = 0; j < LANES; j++) to[j] = scale * rows[j];
}

static void unwrap_diagonals(vec *square, const vec *sums, size_t pitch, const int *lanes, vec scale) {
  vec diagonals[DIAGONALS][LANES];
  UNROLLED for (int d = 0; d < DIAGONALS; d++) transpose_square(diagonals[d], sums + d * pitch, lanes, scale);
  UNROLLED for (int i = 0; i < LANES; i++) {
    UNROLLED for (int j = 0; j <= i; j++) {
      square[i * pitch + j] = i - j < DIAGONALS ? diagonals[i - j][j] : diagonals[LANES - (i - j)][i];
    }
  }
}

void form_gram(workspace *work, const point_group *group) {
  const int m = work->order = work->members, wrapped = m / LANES * LANES;
  const vec inflation = work->root_inflation * work->root_inflation;
  int lanes[LANES] = {0};
  sum_group(work, group, lanes);
  for (int i = 0; i < m + work->innovations; i++) {
    vec *row = row_of(work, i);
    const vec *sums = group->sums ? group->sums + sums_offset(work, i) : row;
    const int end = i < wrapped ? i / LANES * LANES : smaller(i + 1, m);
    for (int j = 0; j < end; j += LANES) {
      UNROLLED for (int lane = 0; lane < LANES; lane++) __builtin_prefetch(sums + j + lane + PREFETCH_VECTORS);
      transpose_square(row + j, sums + j, lanes, inflation);
    }
    if (i >= wrapped || i % LANES < LANES - 1) continue;
    const ptrdiff_t pitch = i + 1, square = end - (LANES - 1) * pitch;
    unwrap_diagonals(row + square, sums + square, pitch, lanes, inflation);
  }
}

void copy_gram(workspace *work) {
  const int m = work->order = work->members;
  const vec inflation = work->root_inflation * work->root_inflation;
  for (int i = 0; i < m + work->innovations; i++) {
    vec *row = i < m ? work->matrix + triangle_offset(i) : work->mean_weights + (i - m) * work->pitch;
    for (int j = 0; j <= smaller(i, m - 1); j++) row[j] = inflation * work->batch->gram[(size_t)i * m + j];
  }
}
