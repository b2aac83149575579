#include "solver/rational/cpu/kernels/product.h"

enum { WIDEST = 6 };

INLINE void panel_tile(const int rows, const int width, const panel_product *p, int first) {
  const size_t pitch = p->panel_pitch, row_step = p->out_row_step, panel_step = p->out_panel_step;
  const vec *panels = p->panels + first * pitch;
  const double *scalars = (const double *)p->scalars;
  vec *out = p->out + first * panel_step, sum[LANES][WIDEST];
  UNROLLED for (int r = 0; r < rows; r++) { UNROLLED for (int c = 0; c < width; c++) sum[r][c] = splat(0); }
  uintptr_t ahead = p->ahead;
  for (const vec *end = panels + p->depth; panels < end; panels++, scalars += LANES, ahead += p->ahead_step) {
    __builtin_prefetch((const void *)ahead, 0, 2); /* NOLINT(performance-no-int-to-ptr): it may lie beyond the array */
    vec column[WIDEST];
    UNROLLED for (int c = 0; c < width; c++) column[c] = in_register(panels[c * pitch]);
    UNROLLED for (int r = 0; r < rows; r++) {
      const vec scalar = splat(scalars[r]);
      UNROLLED for (int c = 0; c < width; c++) sum[r][c] = add_product(sum[r][c], scalar, column[c]);
    }
  }
  UNROLLED for (int r = 0; r < rows; r++) {
    UNROLLED for (int c = 0; c < width; c++) out[r * row_step + c * panel_step] = sum[r][c];
  }
}

INLINE void panel_strip(const int rows, const panel_product *p) {
  const int widest = 4 * rows <= LANES ? WIDEST : 2 * rows <= LANES ? larger(4, PRODUCT_PANELS) : PRODUCT_PANELS;
  for (int first = 0, width; first < p->panel_count; first += width) {
    width = next_piece(p->panel_count - first, widest);
    WITH_CONSTANT(constant, width, widest, panel_tile(rows, constant, p, first));
  }
}

void multiply_panels(const panel_product *product) {
  WITH_CONSTANT(rows, product->rows, LANES, panel_strip(rows, product));
}

INLINE void lane_tile(const int rows, const int width, const lane_product *p, int first) {
  const size_t pitch = p->pitch, out_pitch = p->out_pitch, column_step = p->column_step, depth_step = p->depth_step;
  const vec *left = p->left, *right = p->right + first * column_step, *start = p->start;
  vec *out = p->out + first, sum[LANE_PRODUCT_ROWS][WIDEST];
  UNROLLED for (int r = 0; r < rows; r++) {
    UNROLLED for (int c = 0; c < width; c++) sum[r][c] = start ? start[r * pitch + first + c] : splat(0);
  }
  for (const vec *end = left + p->depth; left < end; left++, right += depth_step) {
    vec column[WIDEST];
    UNROLLED for (int c = 0; c < width; c++) column[c] = in_register(right[c * column_step]);
    UNROLLED for (int r = 0; r < rows; r++) {
      const vec factor = in_register(left[r * pitch]);
      UNROLLED for (int c = 0; c < width; c++) sum[r][c] = add_product(sum[r][c], factor, column[c]);
    }
  }
  UNROLLED for (int r = 0; r < rows; r++) {
    UNROLLED for (int c = 0; c < width; c++) out[r * out_pitch + c] = sum[r][c];
  }
}

INLINE void lane_strip(const int rows, const lane_product *p) {
  const int widest = rows == 1 ? WIDEST : LANES == 8 || rows == 2 ? 4 : 3;
  for (int first = 0, width; first < p->columns; first += width) {
    width = next_piece(p->columns - first, widest);
    WITH_CONSTANT(constant, width, widest, lane_tile(rows, constant, p, first));
  }
}

void multiply_lanes(const lane_product *product) {
  lane_product part = *product;
  for (int left = product->rows; left > 0; left -= part.rows) {
    part.rows = next_piece(left, LANE_PRODUCT_ROWS);
    WITH_CONSTANT(rows, part.rows, LANE_PRODUCT_ROWS, lane_strip(rows, &part));
    part.left += part.rows * part.pitch, part.out += part.rows * part.out_pitch;
    if (part.start) part.start += part.rows * part.pitch;
  }
}
