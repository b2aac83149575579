/* Opens pieces of variables, and fetches their halos from the stores of this rank and of others. */
#include "state/values/window.h"

#include <string.h>

#include "grid/stagger.h"
#include "support/ranks.h"

enum { BITS_PER_WORD = 64 };

struct pane {
  const struct variable *variable;
  const struct store *store; /* NULL for a variable of constants */
  struct field field;
};

/* The variables on one grid share the cells of their halos. */
struct wishes {
  const struct store *store; /* of the first of them */
  struct cell_range piece;
  uint64_t *bits; /* one for each of the grid's cells; NULL until one is wanted */
  int64_t count;
  int64_t *cells; /* of the halo in hand */
};

struct window {
  const struct store *const *stores, *const *static_stores;
  struct name_index names; /* of the panes */
  struct pane **panes;
  int64_t pane_count, grid_count;
  struct wishes *grids;
  struct context *ctx;
};

struct window *new_window(struct context *ctx, const struct store *const *stores) {
  struct window *window = allocate(ctx, 1, sizeof *window);
  window->stores = stores;
  window->ctx = ctx;
  return window;
}

void add_static_members(struct window *window, const struct store *const *stores) { window->static_stores = stores; }

static struct wishes *wishes_on(const struct window *window, const struct grid *grid) {
  for (int64_t g = 0; g < window->grid_count; g++)
    if (window->grids[g].store->grid == grid) return &window->grids[g];
  return NULL;
}

static char *name_of_pane(struct context *ctx, const struct variable *variable, bool is_static) {
  return format(ctx, "%p %d", (const void *)variable, is_static);
}

static void add_pane(struct context *ctx, struct window *window, const struct variable *variable, bool is_static) {
  if (enter_name(ctx, &window->names, name_of_pane(ctx, variable, is_static)) < window->pane_count) return;
  struct pane *pane = allocate(ctx, 1, sizeof *pane);
  pane->variable = variable;
  if (variable->constants)
    pane->field = (struct field){NULL, 1, variable->level_count, 0, 1, KAIROS_DOUBLE, variable->constants};
  else
    pane->store = (is_static ? window->static_stores : window->stores)[variable->index];
  window->panes = make_room(ctx, (void *)window->panes, window->pane_count, sizeof(struct pane *));
  window->panes[window->pane_count++] = pane;

  if (!variable->grid || wishes_on(window, variable->grid)) return;
  window->grids = make_room(ctx, window->grids, window->grid_count, sizeof *window->grids);
  window->grids[window->grid_count++] = (struct wishes){pane->store};
}

void add_to_window(struct context *ctx, struct window *window, const struct quantity *quantity) {
  for (int64_t v = 0; quantity && v < quantity->variable_count; v++) {
    const struct variable *variable = quantity->variables[v];
    add_pane(ctx, window, variable, false);
    if (window->static_stores && !variable->constants && window->static_stores[variable->index])
      add_pane(ctx, window, variable, true);
  }
}

static const struct field *find_field(const struct window *window, const struct variable *variable, bool is_static) {
  char *name = name_of_pane(window->ctx, variable, is_static);
  int64_t index = look_up_index(&window->names, name);
  release(name);
  return index < 0 ? NULL : &window->panes[index]->field;
}

const struct field *field_in_window(const struct window *window, const struct variable *variable) {
  return find_field(window, variable, false);
}

const struct field *static_field_in_window(const struct window *window, const struct variable *variable) {
  return find_field(window, variable, true);
}

static void drop_halo(struct window *window) {
  for (int64_t p = 0; p < window->pane_count; p++) {
    release(window->panes[p]->field.halo.columns);
    window->panes[p]->field.halo = (struct halo){0};
  }
  for (int64_t g = 0; g < window->grid_count; g++) {
    release(window->grids[g].cells);
    window->grids[g].cells = NULL;
  }
}

static void close_panes(struct window *window) {
  drop_halo(window);
  for (int64_t p = 0; p < window->pane_count; p++)
    if (window->panes[p]->store) close_piece(window->panes[p]->store, &window->panes[p]->field);
}

void release_window(struct window *window) {
  close_panes(window);
  for (int64_t p = 0; p < window->pane_count; p++) release(window->panes[p]);
  release((void *)window->panes);
  release(window->grids);
  release(window);
}

void move_window(struct context *ctx, struct window *window, int64_t piece) {
  close_panes(window);
  for (int64_t p = 0; p < window->pane_count; p++)
    if (window->panes[p]->store) window->panes[p]->field = open_piece(ctx, window->panes[p]->store, piece);
  for (int64_t g = 0; g < window->grid_count; g++) {
    const struct store *store = window->grids[g].store;
    window->grids[g].piece = piece_of_share(store->share, store->pieces, piece);
  }
}

/* ---- The halo ---- */

static int64_t words_for(const struct grid *grid) { return grid->cells / BITS_PER_WORD + 1; }

static void want_cell(struct context *ctx, struct wishes *wishes, int64_t cell) {
  if (cell >= wishes->piece.first && cell < wishes->piece.first + wishes->piece.count) return;
  if (!wishes->bits) wishes->bits = allocate(ctx, words_for(wishes->store->grid), sizeof *wishes->bits);
  uint64_t *word = &wishes->bits[cell / BITS_PER_WORD];
  uint64_t bit = (uint64_t)1 << cell % BITS_PER_WORD;
  wishes->count += !(*word & bit);
  *word |= bit;
}

void want_columns(struct context *ctx, struct window *window, const struct quantity *quantity, const struct grid *grid,
                  int64_t cell) {
  const struct grid *last = NULL;
  for (int64_t v = 0; quantity && v < quantity->variable_count; v++) {
    const struct grid *own = quantity->variables[v]->grid;
    if (!own || own == last) continue;
    last = own;

    struct wishes *wishes = wishes_on(window, own);
    if (wishes->piece.count == own->cells) continue;
    struct stencil cells = own == grid ? stencil_between(cell, cell, 0) : staggered_stencil(own, grid, cell);
    for (int c = 0; c < cells.count; c++) want_cell(ctx, wishes, cells.indices[c]);
  }
}

/* The neighbours of a piece of an unstructured grid may lie anywhere. The Memory Limit allows for half a piece. */
bool is_halo_full(const struct window *window) {
  for (int64_t g = 0; g < window->grid_count; g++) {
    const struct wishes *wishes = &window->grids[g];
    if (!wishes->store->block.memory && wishes->count > wishes->piece.count / 2) return true;
  }
  return false;
}

/* Lists the cells that are wanted, and returns how many each rank holds. */
static int *list_wishes(struct context *ctx, struct wishes *wishes) {
  const struct store *store = wishes->store;
  int *counts = allocate(ctx, ctx->ranks, sizeof *counts);
  wishes->cells = allocate(ctx, wishes->count, sizeof *wishes->cells);
  int64_t count = 0;
  for (int64_t word = 0; wishes->bits && word < words_for(store->grid); word++)
    for (uint64_t bits = wishes->bits[word]; bits; bits &= bits - 1) {
      int64_t cell = BITS_PER_WORD * word + __builtin_ctzll(bits);
      wishes->cells[count++] = cell;
      counts[rank_of_cell(store->division, store->grid, cell)]++;
    }

  release(wishes->bits);
  wishes->bits = NULL;
  wishes->count = 0;
  return counts;
}

static void fetch_on_grid(struct context *ctx, const struct window *window, struct wishes *wishes) {
  struct routes requests = plan_routes(ctx, list_wishes(ctx, wishes));
  int64_t *asked = exchange(ctx, requests, wishes->cells, sizeof *asked);
  for (int64_t p = 0; p < window->pane_count; p++) {
    struct pane *pane = window->panes[p];
    if (pane->variable->grid != wishes->store->grid) continue;
    size_t bytes = pane->store->members * pane->store->levels * element_size(pane->store->element);
    void *columns = allocate(ctx, requests.received_count, bytes);
    get_columns(ctx, pane->store, requests.received_count, asked, columns);
    pane->field.halo =
        (struct halo){requests.sent_count, wishes->cells, exchange(ctx, reversed(requests), columns, bytes)};
    release(columns);
  }
  release(asked);
  release(requests.sent);
  release(requests.received);
}

void fetch_halo(struct context *ctx, struct window *window) {
  drop_halo(window);
  for (int64_t g = 0; g < window->grid_count; g++) fetch_on_grid(ctx, window, &window->grids[g]);
}

void cover_piece(struct context *ctx, struct window *window, const struct quantity *quantity,
                 const struct division *division, const struct grid *grid, int64_t piece) {
  move_window(ctx, window, piece);
  bool has_other_grids = window->grid_count > (wishes_on(window, grid) ? 1 : 0);
  if (!has_other_grids) return;

  struct cell_range cells = cells_of_piece(division, grid, piece);
  for (int64_t cell = cells.first; cell < cells.first + cells.count; cell++)
    want_columns(ctx, window, quantity, grid, cell);
  fetch_halo(ctx, window);
}
