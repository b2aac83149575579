/* Matrix products that are blocked for the registers. Every entry is summed in ascending order of the depth k, whatever
 * the blocking, so its bits do not depend on its place in the matrix. */
#ifndef KAIROS_CPU_PRODUCT_H
#define KAIROS_CPU_PRODUCT_H

#include <stddef.h>

#include "core/simd.h"

enum {
  /* A tile of a panel product has this many rows and panels. Its sums fill the registers. */
  PRODUCT_ROWS = VECTOR_REGISTERS == 32 ? 8
                 : LANES == 2           ? 2
                                        : 4,
  PRODUCT_PANELS = LANES == 2 ? 6 : 3,
  /* A tile of a lane product has this many rows. */
  LANE_PRODUCT_ROWS = 4
};

/* Memory that a kernel brings into the cache while it computes. At step k of its depth it fetches the line at
 * `address + offsets[k]`. Each pass over the depth then moves on by one line, until none is left. */
typedef struct {
  const ptrdiff_t *offsets;
  uintptr_t address;
  int lines;
} lookahead;

INLINE void fetch_ahead(uintptr_t address, ptrdiff_t offset) {
  __builtin_prefetch((const void *)(address + offset), 0, 2); /* NOLINT(performance-no-int-to-ptr): it may be beyond */
}

INLINE void next_line(lookahead *ahead) {
  ahead->address += 64;
  ahead->lines--;
}

/* A product of one matrix that lies across the lanes:
 *
 *   out[r·out_row_step + c·out_panel_step] = Σₖ scalars[k·scalar_step + r] · panels[c·panel_pitch + k·depth_step]
 */
typedef struct {
  int rows, panel_count, depth;
  int accumulates; /* The sum is added to `out`. */
  const real *scalars;
  const vec *panels;
  vec *out;
  size_t scalar_step, panel_pitch, depth_step, out_row_step, out_panel_step;
} panel_product;

#define multiply_strided KERNEL_NAME(multiply_strided)
void multiply_strided(const panel_product *product);

/* This is the faster form for up to LANES rows. It takes `scalar_step` to be LANES and `depth_step` to be 1. */
#define multiply_packed KERNEL_NAME(multiply_packed)
void multiply_packed(const panel_product *product, lookahead *ahead);

/* A product with a matrix in each lane:
 *
 *   out[r·out_pitch + c] = start[r·pitch + c] + Σₖ left[r·pitch + k] · right[c·column_step + k·depth_step]
 */
typedef struct {
  int rows, columns, depth;
  const vec *left, *right;
  const vec *start; /* NULL stands for zeros. */
  vec *out;
  size_t pitch, out_pitch, column_step, depth_step;
} lane_product;

#define multiply_lanes KERNEL_NAME(multiply_lanes)
void multiply_lanes(const lane_product *product);

#endif
