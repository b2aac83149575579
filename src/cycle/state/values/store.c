/* Moves pieces, rows and columns between a store and memory. */
#include "state/values/store.h"

#include <string.h>

#include "support/threads.h"

static int64_t column_bytes(const struct store *store) {
  return store->members * store->levels * (int64_t)element_size(store->element);
}

static const struct store *add_block(struct context *ctx, struct store shape, struct scratch *scratch) {
  struct store *store = allocate(ctx, 1, sizeof *store);
  *store = shape;
  store->block = new_block(ctx, scratch, shape.share.count * column_bytes(store));
  return store;
}

const struct store *new_local_store(struct context *ctx, const struct grid *grid, struct cell_range cells,
                                    int64_t members, int64_t levels, kairos_element element) {
  return add_block(ctx, (struct store){NULL, grid, members, levels, element, cells, 1}, NULL);
}

const struct store *new_store(struct context *ctx, const struct division *division, const struct grid *grid,
                              int64_t members, int64_t levels, kairos_element element) {
  if (!grid) return new_local_store(ctx, NULL, (struct cell_range){0, 1}, members, levels, element);
  struct cell_range share = cells_of_rank(division, grid, division->rank);
  return add_block(ctx, (struct store){division, grid, members, levels, element, share, division->pieces},
                   division->scratch);
}

void release_store(const struct store *store) {
  if (!store) return;
  release_block(&store->block);
  release((void *)store);
}

/* ---- Pieces ---- */

static int64_t offset_of_piece(const struct store *store, int64_t first_cell) {
  return (first_cell - store->share.first) * column_bytes(store);
}

enum { BYTES_PER_JOB = 1 << 22 };

struct piece_transfer {
  const struct store *store;
  const struct field *field;
  bool saves;
};

static bool transfer_part(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)ctx;
  (void)thread;
  const struct piece_transfer *transfer = argument;
  const struct store *store = transfer->store;
  int64_t begin = job * BYTES_PER_JOB;
  int64_t bytes = smaller(BYTES_PER_JOB, transfer->field->count * column_bytes(store) - begin);
  int64_t offset = offset_of_piece(store, transfer->field->first) + begin;
  char *data = (char *)transfer->field->data + begin;
  if (transfer->saves)
    write_block(&store->block, offset, bytes, data);
  else
    read_block(&store->block, offset, bytes, data);
  return true;
}

static void transfer_piece(struct context *ctx, struct piece_transfer transfer) {
  if (transfer.store->block.memory) return;
  int64_t jobs = (transfer.field->count * column_bytes(transfer.store) + BYTES_PER_JOB - 1) / BYTES_PER_JOB;
  run_jobs(ctx, (int)smaller(jobs, ctx->threads), jobs, transfer_part, &transfer);
}

struct field open_blank_piece(struct context *ctx, const struct store *store, int64_t piece) {
  struct cell_range cells = store->block.memory ? store->share : piece_of_share(store->share, store->pieces, piece);
  void *data = store->block.memory;
  if (!data) data = new_block(ctx, NULL, cells.count * column_bytes(store)).memory;
  return (struct field){store->grid, store->members, store->levels, cells.first, cells.count, store->element, data};
}

struct field open_piece(struct context *ctx, const struct store *store, int64_t piece) {
  struct field field = open_blank_piece(ctx, store, piece);
  transfer_piece(ctx, (struct piece_transfer){store, &field, .saves = false});

  if (piece + 1 < store->pieces) {
    struct cell_range next = piece_of_share(store->share, store->pieces, piece + 1);
    prefetch_block(&store->block, offset_of_piece(store, next.first), next.count * column_bytes(store));
  }
  return field;
}

void save_piece(struct context *ctx, const struct store *store, const struct field *field) {
  transfer_piece(ctx, (struct piece_transfer){store, field, .saves = true});
}

void close_piece(const struct store *store, struct field *field) {
  if (!store->block.memory) release(field->data);
  field->data = NULL;
}

void fill_store(struct context *ctx, const struct store *store, double value) {
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field field = open_blank_piece(ctx, store, piece);
    for (int64_t i = 0; i < field_size(&field); i++) set_field_value(&field, i, value);
    save_piece(ctx, store, &field);
    close_piece(store, &field);
  }
}

/* ---- Rows ---- */

/* Where a row's first cells lie in the block, as far as they are in one piece. */
struct extent {
  int64_t offset, bytes, cells;
};

static struct extent first_extent(const struct store *store, int64_t row, struct cell_range cells) {
  int64_t size = (int64_t)element_size(store->element);
  struct cell_range piece = store->share;
  if (store->pieces > 1)
    piece = piece_of_share(store->share, store->pieces, piece_of_cell(store->share, store->pieces, cells.first));
  int64_t count = smaller(cells.count, piece.first + piece.count - cells.first);
  int64_t offset = offset_of_piece(store, piece.first) + (row * piece.count + cells.first - piece.first) * size;
  return (struct extent){offset, count * size, count};
}

void get_row(const struct store *store, int64_t member, int64_t level, struct cell_range cells, void *values) {
  for (char *to = values; cells.count > 0;) {
    struct extent extent = first_extent(store, member * store->levels + level, cells);
    read_block(&store->block, extent.offset, extent.bytes, to);
    to += extent.bytes;
    cells = (struct cell_range){cells.first + extent.cells, cells.count - extent.cells};
  }
}

void put_row(const struct store *store, int64_t member, int64_t level, struct cell_range cells, const void *values) {
  for (const char *from = values; cells.count > 0;) {
    struct extent extent = first_extent(store, member * store->levels + level, cells);
    write_block(&store->block, extent.offset, extent.bytes, from);
    from += extent.bytes;
    cells = (struct cell_range){cells.first + extent.cells, cells.count - extent.cells};
  }
}

/* ---- Columns ---- */

/* Cells this close are read together, since reading those between them costs less than another call. */
enum { WIDEST_GAP = 1024, LONGEST_SPAN = 1 << 16 };

static int64_t count_close_cells(int64_t count, const int64_t *cells) {
  int64_t close = 1;
  while (close < count && cells[close] >= cells[close - 1] && cells[close] - cells[close - 1] <= WIDEST_GAP &&
         cells[close] - cells[0] < LONGEST_SPAN)
    close++;
  return close;
}

void get_columns(struct context *ctx, const struct store *store, int64_t count, const int64_t *cells, void *columns) {
  size_t size = element_size(store->element);
  int64_t rows = store->members * store->levels;
  for (int64_t first = 0; first < count;) {
    int64_t end = first + count_close_cells(count - first, cells + first);
    struct cell_range span = {cells[first], cells[end - 1] + 1 - cells[first]};
    char *values = allocate(ctx, span.count, size);
    for (int64_t row = 0; row < rows; row++) {
      get_row(store, 0, row, span, values);
      for (int64_t c = first; c < end; c++)
        memcpy((char *)columns + (c * rows + row) * size, values + (cells[c] - span.first) * size, size);
    }
    release(values);
    first = end;
  }
}

void subtract_stores(struct context *ctx, const struct store *after, const struct store *before,
                     const struct store *difference) {
  for (int64_t piece = 0; piece < difference->pieces; piece++) {
    struct field minuend = open_piece(ctx, after, piece);
    struct field subtrahend = open_piece(ctx, before, piece);
    struct field field = difference == before ? subtrahend : open_blank_piece(ctx, difference, piece);
    for (int64_t i = 0; i < field_size(&field); i++)
      set_field_value(&field, i, field_value(&minuend, i) - field_value(&subtrahend, i));
    save_piece(ctx, difference, &field);
    if (difference != before) close_piece(difference, &field);
    close_piece(before, &subtrahend);
    close_piece(after, &minuend);
  }
}
