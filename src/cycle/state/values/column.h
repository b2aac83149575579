/* Evaluating quantities, a column at a time. A variable on another grid is averaged to the column. */
#ifndef KAIROS_COLUMN_H
#define KAIROS_COLUMN_H

#include "grid/stencil.h"
#include "state/model/quantity.h"

struct column {
  const struct grid *grid;
  int64_t cell, serial;
  bool mean;          /* of the members' mean state, and not of each member */
  int64_t width;      /* values per level: the members, or 1 */
  double site_height; /* of the observation in hand, or NaN */
  double *scratch;
  const struct grid *other_grid; /* the last one that was needed, and its cells around this one */
  struct stencil other_cells;
};

struct column new_column(struct context *ctx, const struct scope *scope, bool mean);
/* Values that were found before this are not used again, so the state may have changed. */
void move_column(struct scope *scope, struct column *column, const struct grid *grid, int64_t cell);

/* Drops even the values that serve every column, for a quantity whose variables have been read anew. */
void forget_values(const struct quantity *quantity);

/* A value for each member; and the same for all levels, one after another. They last until the column moves. */
const double *level_of(const struct quantity *quantity, struct column *column, int64_t level);
const double *levels_of(const struct quantity *quantity, struct column *column);

/* On this rank's cells of a grid: for each member, or for their mean. A quantity with fewer levels is repeated. */
struct field evaluate_field(struct context *ctx, struct scope *scope, const struct quantity *quantity,
                            const struct grid *grid, int64_t levels, bool mean, kairos_element element);

/* Notes the columns of other ranks that a quantity, which may be NULL, needs at a cell. */
void want_columns(struct context *ctx, const struct quantity *quantity, const struct grid *grid, int64_t cell);
/* The same for all of this rank's cells. */
void want_own_columns(struct context *ctx, const struct quantity *quantity, const struct grid *grid);

#endif
