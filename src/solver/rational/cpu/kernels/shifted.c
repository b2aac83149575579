#include "solver/rational/cpu/kernels/shifted.h"

INLINE void factor_block(const int count, const workspace *work, const vec *shift, factor_row *rows) {
  vec fill[POLE_BLOCK];
  UNROLLED for (int p = 0; p < count; p++) fill[p] = shift[p];
  for (int i = 0, order = work->order; i < order; i++) {
    const vec diagonal = work->diagonal[i], off_diagonal = work->off_diagonal[i];
    UNROLLED for (int p = 0; p < count; p++) {
      const vec inverse = 1 / (diagonal + fill[p]), multiplier = -off_diagonal * inverse;
      rows[i].inverse_pivot[p] = inverse, rows[i].multiplier[p] = multiplier;
      fill[p] = add_product(shift[p], multiplier, off_diagonal);
    }
  }
}

/* Above the largest eigenvalue of J. Gershgorin's discs usually give far less than the trace, and so fewer poles. */
static vec spectral_bound(const workspace *work) {
  vec trace = {0}, discs = {0}, above = {0};
  for (int i = 0; i < work->order; i++) {
    const vec below = (vec)((mask)work->off_diagonal[i] & INT64_MAX), reach = above + work->diagonal[i] + below;
    trace += work->diagonal[i], discs = choose((mask)(reach > discs), reach, discs), above = below;
  }
  return choose((mask)(discs < trace), discs, trace);
}

/* Returns the most poles that any lane needs. */
static int choose_ranges(const workspace *work, int *range) {
  const vec bound = 1 + spectral_bound(work);
  int most = 0;
  for (int lane = 0; lane < LANES; lane++) {
    range[lane] = kairos_pole_range(bound[lane]);
    most = larger(most, work->poles->count[range[lane]]);
  }
  return most;
}

INLINE vec look_up(const double (*table)[KAIROS_MAX_POLES], const int *range, int pole) {
  vec value = {0};
  UNROLLED for (int lane = 0; lane < LANES; lane++) value[lane] = table[range[lane]][pole];
  return value;
}

void factor_shifted(workspace *work, solution_path path) {
  int range[LANES];
  const int poles = choose_ranges(work, range);
  work->pole_blocks = 0;
  for (int pole = 0; pole < poles;) {
    pole_block *block = &work->blocks[work->pole_blocks++];
    vec shift[POLE_BLOCK] = {splat(1)};
    block->first = pole == 0;
    block->end = next_piece(poles - pole + block->first, POLE_BLOCK);
    for (int p = block->first; p < block->end; p++, pole++) {
      shift[p] = 1 + look_up(work->poles->shift, range, pole);
      block->weight[p] = look_up(work->poles->weight, range, pole);
      if (path == PATH_DUAL) block->weight[p] /= -shift[p];
    }
    WITH_CONSTANT(count, block->end, POLE_BLOCK, factor_block(count, work, shift, block->rows));
  }
}

void solve_unshifted(const workspace *work, vec *x) {
  const factor_row *rows = work->blocks[0].rows;
  vec carried = x[0];
  for (int i = 1; i < work->order; i++) x[i] = carried = add_product(x[i], rows[i - 1].multiplier[0], carried);
  carried = splat(0);
  for (int i = work->order - 1; i >= 0; i--) {
    x[i] = carried = add_product(rows[i].inverse_pivot[0] * x[i], rows[i].multiplier[0], carried);
  }
}

/* Entry i of an inverse's diagonal, from entry i + 1. */
INLINE vec inverse_diagonal(const factor_row *row, int slot, vec below) {
  return add_product(row->inverse_pivot[slot], row->multiplier[slot] * row->multiplier[slot], below);
}

vec degrees_of_freedom(const workspace *work) {
  vec diagonal = {0}, sum = {0};
  for (int i = work->order - 1; i >= 0; i--) {
    diagonal = inverse_diagonal(&work->blocks[0].rows[i], 0, diagonal);
    sum += 1 - diagonal;
  }
  return sum;
}

/* out = start + Σ w(I + J + sI)⁻¹x over a block's poles. `start` may be NULL; `out` may be either of the others. */
INLINE void solve_block(const int count, const workspace *work, const pole_block *block, const vec *x, const vec *start,
                        vec *out) {
  const int order = work->order, first = block->first;
  const factor_row *rows = block->rows;
  vec *forward = work->scratch, carried[POLE_BLOCK], weight[POLE_BLOCK];
  UNROLLED for (int p = 0; p < count; p++) forward[p] = carried[p] = x[0];
  for (int i = 1; i < order; i++) {
    const vec entry = x[i];
    UNROLLED for (int p = 0; p < count; p++) {
      forward[i * count + p] = carried[p] = add_product(entry, rows[i - 1].multiplier[first + p], carried[p]);
    }
  }
  UNROLLED for (int p = 0; p < count; p++) carried[p] = splat(0), weight[p] = block->weight[first + p];
  for (int i = order - 1; i >= 0; i--) {
    vec sum = start ? start[i] : splat(0);
    UNROLLED for (int p = 0; p < count; p++) {
      const vec scaled = rows[i].inverse_pivot[first + p] * forward[i * count + p];
      carried[p] = add_product(scaled, rows[i].multiplier[first + p], carried[p]);
      sum = add_product(sum, weight[p], carried[p]);
    }
    out[i] = sum;
  }
}

void apply_root(const workspace *work, vec *x) {
  vec *partial = work->scratch + POLE_BLOCK * work->pitch;
  for (int b = 0; b < work->pole_blocks; b++) {
    const pole_block *block = &work->blocks[b];
    vec *start = b > 0 ? partial : NULL, *out = b + 1 < work->pole_blocks ? partial : x;
    WITH_CONSTANT(count, block->end - block->first, POLE_BLOCK, solve_block(count, work, block, x, start, out));
  }
}

/* Left of the diagonal, each entry of an inverse is its right neighbour times its column's multiplier. */
INLINE void add_inverses(const int count, const pole_block *block, int order, vec *triangle) {
  const int first = block->first;
  vec diagonal[POLE_BLOCK] = {{0}}, entry[POLE_BLOCK];
  for (int i = order - 1; i >= 0; i--) {
    vec *row = triangle + triangle_offset(i);
    UNROLLED for (int p = 0; p < count; p++) {
      diagonal[p] = inverse_diagonal(&block->rows[i], first + p, diagonal[p]);
      entry[p] = in_register(block->weight[first + p] * diagonal[p]);
      row[i] += entry[p];
    }
    for (int j = i - 1; j >= 0; j--) {
      vec sum = row[j];
      UNROLLED for (int p = 0; p < count; p++) {
        entry[p] = in_register(entry[p] * block->rows[j].multiplier[first + p]);
        sum += entry[p];
      }
      row[j] = sum;
    }
  }
}

void form_root(const workspace *work, vec *triangle) {
  memset(triangle, 0, triangle_offset(work->order) * sizeof *triangle);
  for (const pole_block *block = work->blocks; block < work->blocks + work->pole_blocks; block++) {
    WITH_CONSTANT(count, block->end - block->first, POLE_BLOCK, add_inverses(count, block, work->order, triangle));
  }
}
