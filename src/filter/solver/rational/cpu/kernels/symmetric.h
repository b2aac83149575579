/* The symmetric product PᵀP of one point, with its columns across the lanes.
 *
 * P is packed in panels of LANES columns, as [column / LANES][k]. The result is a lower triangle, each of whose rows is
 * cut into vectors in the same way. It includes the squares of LANES × LANES on the diagonal. */
#ifndef KAIROS_CPU_SYMMETRIC_H
#define KAIROS_CPU_SYMMETRIC_H

#include "solver/rational/cpu/kernels/product.h"
#include "solver/rational/cpu/kernels/workspace.h"

enum {
  /* The panels that a product reads again and again fit in this many bytes, and so stay in the first-level cache. */
  PANEL_BYTES = 24 << 10,
  /* A longer product is summed in chunks of at most this depth. */
  DEEPEST_CHUNK = 128
};

/* Where the result goes. With a pitch, it is a matrix of its own, and vector c of row i is at start[i·pitch + c]. With
 * a pitch of 0, it is one point of a group's triangle, and that vector is at start[triangle_offset(i) + c·LANES]. */
typedef struct {
  vec *start;
  size_t pitch;
} symmetric_result;

INLINE size_t panel_step(const symmetric_result *result) { return result->pitch ? 1 : LANES; }

INLINE size_t row_step(const symmetric_result *result, int block) {
  return result->pitch ? result->pitch : (size_t)(block + 1) * LANES;
}

/* Returns the first vector of the square in this block of rows and this panel. */
INLINE vec *square_at(const symmetric_result *result, int block, int panel) {
  const size_t row = result->pitch ? result->pitch * block * LANES : triangle_offset(block * LANES);
  return result->start + row + panel * panel_step(result);
}

typedef struct {
  int order, depth;
  int accumulates;         /* The product is added to the result. */
  int skips_whole_squares; /* The caller sums the squares on the diagonal, but for a last one that is not whole. */
  const vec *panels;
  size_t panel_pitch;
  symmetric_result result;
} symmetric_product;

#define multiply_symmetric KERNEL_NAME(multiply_symmetric)
void multiply_symmetric(const symmetric_product *product, lookahead *ahead);

#endif
