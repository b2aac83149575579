/* Evaluates a quantity at every cell of a grid. */
#include "state/values/evaluation.h"

#include "support/threads.h"

enum { CELLS_PER_JOB = 256 };

struct evaluation begin_evaluation(struct context *ctx, const struct state_values *values,
                                   const struct quantity *quantity, const struct grid *grid, bool of_mean) {
  struct evaluation evaluation = {values, quantity, grid, new_window(ctx, values->stores)};
  add_to_window(ctx, evaluation.window, quantity);

  int64_t cells = cells_of_piece(values->division, grid, 0).count;
  evaluation.threads = threads_for(ctx, cells * quantity->levels * values->members);
  evaluation.columns = allocate(ctx, evaluation.threads, sizeof(struct column *));
  for (int t = 0; t < evaluation.threads; t++) {
    evaluation.columns[t] = new_column(ctx, evaluation.window, values->members, of_mean);
    add_to_column(ctx, evaluation.columns[t], quantity);
  }
  return evaluation;
}

void end_evaluation(struct evaluation *evaluation) {
  for (int t = 0; t < evaluation->threads; t++) release_column(evaluation->columns[t]);
  release((void *)evaluation->columns);
  release_window(evaluation->window);
}

struct visits {
  const struct evaluation *evaluation;
  struct cell_range cells;
  column_visitor visit;
  void *argument;
};

static bool visit_cells(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)ctx;
  const struct visits *visits = argument;
  struct column *column = visits->evaluation->columns[thread];
  int64_t end = smaller(visits->cells.count, (job + 1) * CELLS_PER_JOB);
  for (int64_t i = job * CELLS_PER_JOB; i < end; i++) {
    move_column(column, visits->evaluation->grid, visits->cells.first + i);
    visits->visit(visits->evaluation->quantity, column, visits->argument);
  }
  return true;
}

void visit_piece(struct context *ctx, const struct evaluation *evaluation, int64_t piece, column_visitor visit,
                 void *argument) {
  const struct division *division = evaluation->values->division;
  cover_piece(ctx, evaluation->window, evaluation->quantity, division, evaluation->grid, piece);
  struct visits visits = {evaluation, cells_of_piece(division, evaluation->grid, piece), visit, argument};
  run_jobs(ctx, evaluation->threads, (visits.cells.count + CELLS_PER_JOB - 1) / CELLS_PER_JOB, visit_cells, &visits);
}

/* A column_visitor. */
static void copy_to_field(const struct quantity *quantity, struct column *column, void *argument) {
  const struct field *field = argument;
  for (int64_t level = 0; level < field->levels; level++) {
    const double *values = level_of(quantity, column, quantity->levels > 1 ? level % quantity->levels : level);
    for (int64_t m = 0; m < column->width; m++)
      set_field_value(field, field_index(field, m, level, column->cell), values[m]);
  }
}

const struct store *evaluate_on_grid(struct context *ctx, const struct state_values *values,
                                     const struct quantity *quantity, const struct grid *grid, int64_t levels,
                                     bool of_mean, kairos_element element) {
  const struct store *store = new_store(ctx, values->division, grid, of_mean ? 1 : values->members, levels, element);
  struct evaluation evaluation = begin_evaluation(ctx, values, quantity, grid, of_mean);
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field field = open_blank_piece(ctx, store, piece);
    visit_piece(ctx, &evaluation, piece, copy_to_field, &field);
    save_piece(ctx, store, &field);
    close_piece(store, &field);
  }
  end_evaluation(&evaluation);
  return store;
}
