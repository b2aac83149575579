/* Computes the symmetric product of symmetric.h by panel products. It takes as many panels at a time as stay in
 * the first-level cache, and passes all the blocks of rows over them. */
#include "solver/rational/cpu/kernels/symmetric.h"

/* Multiplies the panels from `first` up to `end` by every block of rows that reaches them. */
static void multiply_columns(const symmetric_product *p, int first, int end, lookahead *ahead) {
  const int skipped = p->skips_whole_squares ? p->order / LANES : 0;
  panel_product product = {.depth = p->depth,
                           .accumulates = p->accumulates,
                           .panels = p->panels + first * p->panel_pitch,
                           .panel_pitch = p->panel_pitch,
                           .out_panel_step = panel_step(&p->result)};
  for (int block = first; block < vectors_for(p->order); block++) {
    product.rows = smaller(LANES, p->order - block * LANES);
    product.panel_count = smaller(end, block < skipped ? block : block + 1) - first;
    product.scalars = (const real *)(p->panels + block * p->panel_pitch);
    product.out = square_at(&p->result, block, first);
    product.out_row_step = row_step(&p->result, block);
    if (product.panel_count > 0) multiply_packed(&product, ahead);
  }
}

void multiply_symmetric(const symmetric_product *product, lookahead *ahead) {
  const int panels = vectors_for(product->order);
  const int fitting = PANEL_BYTES / (product->depth * VECTOR_BYTES);
  const int step = fitting >= panels ? panels : larger(fitting / PRODUCT_PANELS, 1) * PRODUCT_PANELS;
  for (int first = 0; first < panels; first += step)
    multiply_columns(product, first, smaller(first + step, panels), ahead);
}
