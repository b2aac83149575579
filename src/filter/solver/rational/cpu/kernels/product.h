/* Register-blocked matrix products. Every entry is summed in ascending order of depth, whatever the blocking. */
#ifndef KAIROS_CPU_PRODUCT_H
#define KAIROS_CPU_PRODUCT_H

#include <stddef.h>

#include "core/simd.h"

enum { PRODUCT_PANELS = LANES == 2 ? 6 : 3 }; /* panels that fill the registers beside LANES rows */

/* One matrix across the lanes: out[r][c] = Σₖ scalars[k][r] · panels[c][k], for up to LANES rows r. */
typedef struct {
  int rows, panel_count, depth;
  const vec *scalars, *panels;
  vec *out;
  size_t panel_pitch, out_row_step, out_panel_step;
  uintptr_t ahead, ahead_step; /* an address for each step of the depth, fetched into the cache meanwhile */
} panel_product;

#define multiply_panels ISA_NAME(multiply_panels)
void multiply_panels(const panel_product *product);

/* A matrix in each lane: out[r][c] = start[r][c] + Σₖ left[r][k] · right[c·column_step + k·depth_step].
 * `start` may be NULL; it and `left` have the same pitch. */
enum { LANE_PRODUCT_ROWS = 4 }; /* that fill the registers */
typedef struct {
  int rows, columns, depth;
  const vec *left, *right, *start;
  vec *out;
  size_t pitch, out_pitch, column_step, depth_step;
} lane_product;

#define multiply_lanes ISA_NAME(multiply_lanes)
void multiply_lanes(const lane_product *product);

#endif
