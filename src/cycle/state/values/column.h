/* Evaluating quantities, a column at a time. A variable on another grid is averaged to the column.
 *
 * A column keeps the values that it has found, so each thread needs its own. */
#ifndef KAIROS_COLUMN_H
#define KAIROS_COLUMN_H

#include "grid/stencil.h"
#include "state/values/augmentation.h"
#include "state/values/window.h"

struct column {
  int64_t width;      /* values per level: the members and any augmented ones, or 1 for the state of their mean */
  double site_height; /* of the observation in hand, or NaN */
  const double *site_metadata; /* its own columns, in the order of the scope's `site_columns`; or NULL */

  const struct window *window;
  const struct augmentation *augmentation; /* or NULL */
  const struct grid *grid;
  int64_t cell;
  int64_t serial; /* counts the column's moves */
  double *members, *neighbor;
  const struct grid *other_grid; /* the last one that was needed, and its cells around this one */
  struct stencil other_cells;
  int64_t node_count, slot_count;
  struct node **slots; /* a hash table of what is known of each quantity */
};

struct column *new_column(struct context *ctx, const struct window *window, int64_t members, bool of_mean);
struct column *new_augmented_column(struct context *ctx, const struct window *window,
                                    const struct augmentation *augmentation);
void release_column(struct column *column);

/* Makes ready for a quantity, which may be NULL, and whose variables are in the window. Nothing below allocates. */
void add_to_column(struct context *ctx, struct column *column, const struct quantity *quantity);

/* Values that were found before this are not used again, so the window may have changed. */
void move_column(struct column *column, const struct grid *grid, int64_t cell);

/* A value for each member; and the same for all levels, one after another. They last until the column moves. */
const double *level_of(const struct quantity *quantity, struct column *column, int64_t level);
const double *levels_of(const struct quantity *quantity, struct column *column);

#endif
