/* A store holds a rank's share of a field. Work on it takes one piece at a time into memory.
 *
 * The pieces lie one after another, each laid out as a field. A store in memory is one piece, so opening that copies
 * nothing. */
#ifndef KAIROS_STORE_H
#define KAIROS_STORE_H

#include "grid/field.h"
#include "state/values/division.h"

struct store {
  const struct division *division;
  const struct grid *grid; /* NULL for one column, which every rank keeps in memory */
  int64_t members, levels;
  kairos_element element;
  struct cell_range share;
  int64_t pieces;
  struct block block;
};

/* A store of zeros on this rank's share of a grid. */
const struct store *new_store(struct context *ctx, const struct division *division, const struct grid *grid,
                              int64_t members, int64_t levels, kairos_element element);
/* A store in memory on any cells, for work that one rank does alone. */
const struct store *new_local_store(struct context *ctx, const struct grid *grid, struct cell_range cells,
                                    int64_t members, int64_t levels, kairos_element element);
void fill_store(struct context *ctx, const struct store *store, double value);
/* Accepts NULL. */
void release_store(const struct store *store);

/* A piece is opened, perhaps changed and saved, and closed. A blank one has undefined values. */
struct field open_piece(struct context *ctx, const struct store *store, int64_t piece);
struct field open_blank_piece(struct context *ctx, const struct store *store, int64_t piece);
void save_piece(struct context *ctx, const struct store *store, const struct field *field);
void close_piece(const struct store *store, struct field *field);

/* The values of one member and level on consecutive cells of the share, as the store's own kind of element. */
void get_row(const struct store *store, int64_t member, int64_t level, struct cell_range cells, void *values);
void put_row(const struct store *store, int64_t member, int64_t level, struct cell_range cells, const void *values);

/* Whole columns at any cells of the share, as [cell][member][level]. It is fastest if the cells ascend. */
void get_columns(struct context *ctx, const struct store *store, int64_t count, const int64_t *cells, void *columns);

/* Sets each value of `difference` to that of `after` less that of `before`. It may be `before` itself. */
void subtract_stores(struct context *ctx, const struct store *after, const struct store *before,
                     const struct store *difference);

#endif
