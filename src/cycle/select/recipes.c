/* Copies and averages rows of predictions. */
#include "select/recipes.h"

#include <string.h>

#include "support/threads.h"

enum { ROWS_PER_JOB = 512 };

struct mixing {
  const struct recipes *recipes;
  const struct block *from, *to;
  int64_t columns;
};

static void average_rows(const struct mixing *mixing, int32_t first, double *buffer, double *row) {
  int64_t bytes = mixing->columns * (int64_t)sizeof(double);
  memset(row, 0, bytes);
  for (int32_t site = first; site >= 0; site = next_site(mixing->recipes, site)) {
    const double *own = view_block(mixing->from, site * bytes, bytes, buffer);
    for (int64_t column = 0; column < mixing->columns; column++)
      row[column] += mixing->recipes->weights[site] * own[column];
  }
}

/* How many of these are single sites that follow one another, and so can be read at once. */
static int64_t count_plain(const struct recipes *recipes, const int32_t *sites, int64_t count) {
  int64_t plain = 0;
  while (plain < count && sites[plain] == sites[0] + plain && next_site(recipes, sites[plain]) < 0) plain++;
  return plain;
}

static bool mix_rows(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)thread;
  const struct mixing *mixing = argument;
  int64_t bytes = mixing->columns * (int64_t)sizeof(double);
  int64_t first = job * ROWS_PER_JOB;
  int64_t count = smaller(ROWS_PER_JOB, mixing->recipes->count - first);
  const int32_t *sites = mixing->recipes->first_sites + first;

  double *rows = allocate(ctx, count + 1, bytes);
  for (int64_t i = 0; i < count;) {
    int64_t plain = count_plain(mixing->recipes, sites + i, count - i);
    if (plain)
      read_block(mixing->from, sites[i] * bytes, plain * bytes, rows + i * mixing->columns);
    else
      average_rows(mixing, sites[i], rows + count * mixing->columns, rows + i * mixing->columns);
    i += larger(1, plain);
  }
  write_block(mixing->to, first * bytes, count * bytes, rows);
  release(rows);
  return true;
}

struct block follow_recipes(struct context *ctx, const struct recipes *recipes, const struct block *rows,
                            int64_t columns) {
  struct block mixed = new_block(ctx, rows->scratch, recipes->count * columns * (int64_t)sizeof(double));
  struct mixing mixing = {recipes, rows, &mixed, columns};
  int64_t jobs = (recipes->count + ROWS_PER_JOB - 1) / ROWS_PER_JOB;
  run_jobs(ctx, threads_for(ctx, recipes->count * columns), jobs, mix_rows, &mixing);
  return mixed;
}
