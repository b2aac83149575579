/* Forms G = SᵀS and Sᵀδ from the points' rows of Q.
 *
 * Points do not share their observations, so each point is summed by itself, with its members across the lanes, as
 * symmetric.h lays that out. A whole square on the diagonal is symmetric, so its first DIAGONALS wrapped diagonals say
 * all about it. They take the place of its first rows.
 *
 * In a group's triangle, vector c of a row goes to that row's place c·LANES + lane.
 * Transposing each run of LANES vectors then leaves a point in each lane. The rows of Sᵀδ are treated alike. */
#ifndef KAIROS_CPU_GRAM_H
#define KAIROS_CPU_GRAM_H

#include "solver/rational/cpu/kernels/symmetric.h"

enum { DIAGONALS = LANES / 2 + 1 };

/* Diagonal d is the product of two rotations of a vector, which are d lanes apart. Rotations compete with
 * multiplications on some processors, so they are all taken from the few steps 0, 1, 2, 5 and LANES/2. */
INLINE int far_step(const int d) { return d <= 2 ? d : smaller(d / 3 * 3 + 2, LANES / 2); }
INLINE int near_step(const int d) { return far_step(d) - d; }

INLINE vec add_diagonal(vec sum, vec x, const int d) {
  return add_product(sum, rotated(x, near_step(d)), rotated(x, far_step(d)));
}

/* Entry (i, j) of a square, for j ≤ i, is in this diagonal and this lane of it. */
INLINE int diagonal_of(const int i, const int j) { return i - j < DIAGONALS ? i - j : LANES - (i - j); }
INLINE int lane_in_diagonal(const int i, const int j) {
  return ((i - j < DIAGONALS ? j : i) + LANES - near_step(diagonal_of(i, j))) % LANES;
}

/* The vectors from one packed panel to the next. The 25 further lines spread short panels over the cache's sets. */
enum { PACKED_PITCH = DEEPEST_CHUNK + 25 * VECTORS_PER_LINE };

/* Where one point's sums go. Each innovation has a row of Sᵀδ, which is cut into vectors as the matrix's rows are. */
typedef struct {
  symmetric_result matrix;
  vec *right_sides;
  size_t right_side_pitch;
} point_sums;

/* Sums one point, without its inflation. */
#define sum_observations KERNEL_NAME(sum_observations)
void sum_observations(const workspace *work, int64_t point, const point_sums *sums);

/* Leaves a group's G in the workspace's `matrix`, and its Sᵀδ in `mean_weights`. */
#define form_gram KERNEL_NAME(form_gram)
void form_gram(workspace *work, const point_group *group);

/* Does the same from the batch's ready Gram matrix. */
#define copy_gram KERNEL_NAME(copy_gram)
void copy_gram(workspace *work);

#endif
