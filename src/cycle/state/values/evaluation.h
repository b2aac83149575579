/* Evaluating a quantity at every cell of a grid, a piece at a time and on all threads. */
#ifndef KAIROS_EVALUATION_H
#define KAIROS_EVALUATION_H

#include "state/values/column.h"

/* The values of an ensemble's variables. */
struct state_values {
  const struct division *division;
  int64_t members;
  const struct store **stores; /* by the variables' indices; NULL for one that is not read */
};

struct evaluation {
  const struct state_values *values;
  const struct quantity *quantity;
  const struct grid *grid;
  struct window *window;
  int threads;
  struct column **columns; /* by thread */
};

/* The quantity is evaluated for each member, or for the state of their mean. */
struct evaluation begin_evaluation(struct context *ctx, const struct state_values *values,
                                   const struct quantity *quantity, const struct grid *grid, bool of_mean);
void end_evaluation(struct evaluation *evaluation);

/* Is called with a column that stands at one cell. Several threads call it at once, for different cells. */
typedef void (*column_visitor)(const struct quantity *quantity, struct column *column, void *argument);

/* Collective: visits each cell of a piece. */
void visit_piece(struct context *ctx, const struct evaluation *evaluation, int64_t piece, column_visitor visit,
                 void *argument);

/* Collective: the quantity's values on `levels` levels. If it has fewer, they are repeated. */
const struct store *evaluate_on_grid(struct context *ctx, const struct state_values *values,
                                     const struct quantity *quantity, const struct grid *grid, int64_t levels,
                                     bool of_mean, kairos_element element);

#endif
