/* The cells of a table in memory, each as the text that a CSV file would have. */
#ifndef KAIROS_GIVEN_CELLS_H
#define KAIROS_GIVEN_CELLS_H

#include "dataset/given.h"

struct given_cells {
  const struct given_table *table;
  int64_t row;
  struct spelled_column *spelled; /* by column */
};

struct given_cells new_given_cells(struct context *ctx, const struct given_table *table);

/* Trimmed, and empty if it is missing. It lasts until that column is asked for again. */
const char *given_text(struct context *ctx, const struct given_cells *cells, int64_t column);

#endif
