/* Each point's product is vectorised over its members, since points do not share their observations. Its vector c of
 * a row goes to that row's slot c·LANES + lane; transposing each square in place then leaves a point in each lane. */
#include "solver/rational/cpu/kernels/gram.h"

#include "solver/rational/cpu/kernels/product.h"

enum { PACK_WIDTH = 6 };

typedef struct {
  int count;
  const double *rows[GRAM_CHUNK];
  union {
    double scale[GRAM_CHUNK]; /* √q */
    vec scale_vectors[GRAM_CHUNK / LANES];
  };
} chunk;

static void find_observations(chunk *into, const kairos_batch *batch, size_t first) {
  const double *weights = batch->weights + first;
  const int count = into->count;
  int k = 0;
  for (; k + LANES <= count; k += LANES) {
    into->scale_vectors[k / LANES] = square_root(load_unaligned(weights + k));
  }
  for (; k < count; k++) into->scale[k] = sqrt(weights[k]);
  for (k = 0; k < count; k++) into->rows[k] = observation_row(batch, first + k);
}

/* Packing is bound by its stores, so Sᵀδ comes free with it. */
INLINE void pack_columns(const int width, const chunk *from, int first, int innovation_column, vec *packed, vec *sums) {
  vec sum[PACK_WIDTH];
  UNROLLED for (int c = 0; c < width; c++) sum[c] = sums[(first + c) * LANES];
  packed += (size_t)first * PACKED_PITCH;
  for (int k = 0, count = from->count; k < count; k++) {
    const double *row = from->rows[k];
    const vec scale = splat(from->scale[k]), innovation = scale * row[innovation_column];
    UNROLLED for (int c = 0; c < width; c++) {
      const vec s = scale * load_unaligned(row + (first + c) * LANES);
      packed[c * PACKED_PITCH + k] = s;
      sum[c] = add_product(sum[c], innovation, s);
    }
  }
  UNROLLED for (int c = 0; c < width; c++) sums[(first + c) * LANES] = sum[c];
}

static void pack(workspace *work, const chunk *from, int lane) {
  const int m = work->members, vectors = vectors_for(m);
  for (int i = 0; i < work->innovations; i++) {
    vec *sums = work->mean_weights + i * work->pitch + lane;
    for (int first = 0, width; first < vectors; first += width) {
      width = next_piece(vectors - first, PACK_WIDTH);
      WITH_CONSTANT(constant, width, PACK_WIDTH, pack_columns(constant, from, first, m + i, work->packed, sums));
    }
  }
}

static void multiply_packed(workspace *work, int depth, int lane, int accumulate) {
  panel_product product = {.depth = depth,
                           .accumulate = accumulate,
                           .panels = work->packed,
                           .panel_pitch = PACKED_PITCH,
                           .out_panel_step = LANES};
  for (int row = 0; row < work->members; row += LANES) {
    product.rows = smaller(LANES, work->members - row);
    product.panel_count = row / LANES + 1;
    product.scalars = work->packed + (size_t)(row / LANES) * PACKED_PITCH;
    product.out = work->matrix + triangle_offset(row) + lane;
    product.out_row_step = row + LANES;
    multiply_panels(&product);
  }
}

static void sum_observations(workspace *work, int64_t point, int lane) {
  const kairos_batch *batch = work->batch;
  const size_t begin = batch->offsets[point], end = batch->offsets[point + 1];
  /* Short chunks of a small ensemble stay in the first-level cache; a large one's would not, and gains from long ones.
   */
  const int longest = work->members <= 64 ? GRAM_CHUNK * 3 / 8 : GRAM_CHUNK;
  chunk observations;
  for (size_t first = begin; first < end; first += observations.count) {
    observations.count = next_piece((int)(end - first), longest);
    find_observations(&observations, batch, first);
    pack(work, &observations, lane);
    multiply_packed(work, observations.count, lane, first > begin);
  }
}

/* The slots of lanes without a point are never read: those lanes repeat the last point. */
static void transpose_squares(vec *to, const vec *from, size_t slots, int lanes, vec scale) {
  for (size_t first = 0; first < slots; first += LANES) {
    vec rows[LANES];
    UNROLLED for (int lane = 0; lane < LANES; lane++) rows[lane] = from[first + smaller(lane, lanes - 1)];
    transpose(rows);
    UNROLLED for (int j = 0; j < LANES; j++) to[first + j] = scale * rows[j];
  }
}

void form_gram(workspace *work, const point_group *group) {
  const int m = work->order = work->members;
  const vec *sums = group->sums, inflation = work->root_inflation * work->root_inflation;
  if (!sums) {
    memset(work->mean_weights, 0, work->innovations * work->pitch * sizeof(vec));
    for (int lane = 0; lane < group->count; lane++) sum_observations(work, group->point[lane], lane);
  }
  transpose_squares(work->matrix, sums ? sums : work->matrix, triangle_offset(m), group->count, inflation);
  for (int i = 0; i < work->innovations; i++) {
    vec *row = work->mean_weights + i * work->pitch;
    transpose_squares(row, sums ? sums + sums_offset(work, m + i) : row, m, group->count, inflation);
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
