/* A window holds in memory what some quantities need: one piece of each variable that they draw on, and a halo of the
 * columns from other pieces and other ranks that have been asked for. */
#ifndef KAIROS_WINDOW_H
#define KAIROS_WINDOW_H

#include "state/model/quantity.h"
#include "state/values/store.h"

struct window;

/* `stores` is indexed by the variables' own indices. */
struct window *new_window(struct context *ctx, const struct store *const *stores);
/* Has the window hold the static members too. Their stores are indexed alike, and may be NULL. */
void add_static_members(struct window *window, const struct store *const *stores);
void release_window(struct window *window);

/* Adds the variables of a quantity, which may be NULL. This comes before the window is first moved. */
void add_to_window(struct context *ctx, struct window *window, const struct quantity *quantity);
/* The address stays the same as the window moves. */
const struct field *field_in_window(const struct window *window, const struct variable *variable);

/* NULL if the variable has none. */
const struct field *static_field_in_window(const struct window *window, const struct variable *variable);

/* Opens a piece of each variable, without any halo. */
void move_window(struct context *ctx, struct window *window, int64_t piece);

/* Notes the columns beyond the piece that a quantity, which may be NULL, needs at one of a grid's cells. */
void want_columns(struct context *ctx, struct window *window, const struct quantity *quantity, const struct grid *grid,
                  int64_t cell);
/* Whether the columns that are wanted take as much memory as a halo may. */
bool is_halo_full(const struct window *window);
/* Collective: replaces the halo by the columns that are wanted. */
void fetch_halo(struct context *ctx, struct window *window);

/* Collective: moves the window, and fetches all that a quantity needs on that piece of a grid. */
void cover_piece(struct context *ctx, struct window *window, const struct quantity *quantity,
                 const struct division *division, const struct grid *grid, int64_t piece);

#endif
