#include "command/output/gather.h"

#include <stdlib.h>

#include "command/support/ranks.h"

static int cells_of(const struct grid *grid, const struct tile *tile, int rank) {
  int64_t count = 0;
  for (struct run run = {0}; next_run(tile, grid->shape[1], grid->starts[rank], grid->starts[rank + 1], &run);)
    count += run.length;
  return (int)count;
}

static void pack(const struct field *field, const struct tile *tile, int64_t first_member, double *packed) {
  for (struct run run = {0}; next_run(tile, field->grid->shape[1], field->first, field->first + field->count, &run);) {
    int64_t index = field_index(field, first_member + run.member, run.level, run.cell);
    for (int64_t i = 0; i < run.length; i++) *packed++ = field_value(field, index + i);
  }
}

static void unpack(const struct grid *grid, const struct tile *tile, const double *packed, double *values) {
  for (int r = 0; r < rank_count; r++)
    for (struct run run = {0}; next_run(tile, grid->shape[1], grid->starts[r], grid->starts[r + 1], &run);)
      for (int64_t i = 0; i < run.length; i++) values[run.offset + i * tile->strides[COLUMN]] = *packed++;
}

void gather_field(const struct field *field, const struct tiling *tiling, int64_t first_member, int writers,
                  tile_store store, void *context) {
  bool writes = this_rank < writers;
  int64_t room = largest_tile(tiling);
  double *outgoing = allocate(room * writers, sizeof(double)), *incoming = allocate(writes * room, sizeof(double));
  double *values = allocate(writes * room, sizeof(double));
  int *sent = allocate(4 * (int64_t)rank_count, sizeof(int)), *sent_at = sent + rank_count;
  int *received = sent_at + rank_count, *received_at = received + rank_count;
  struct tile tile;
  for (int64_t t = 0; get_tile(tiling, 0, field->grid->cells, t, &tile); t++) {
    for (int w = 0, own = cells_of(field->grid, &tile, this_rank); w < writers; w++) {
      sent[w] = own;
      sent_at[w] = w * own;
      pack(field, &tile, first_member + w * tiling->extent[MEMBER], outgoing + sent_at[w]);
    }
    for (int r = 0, at = 0; writes && r < rank_count; at += received[r++]) {
      received[r] = cells_of(field->grid, &tile, r);
      received_at[r] = at;
    }
    MPI_Alltoallv(outgoing, sent, sent_at, MPI_DOUBLE, incoming, received, received_at, MPI_DOUBLE, MPI_COMM_WORLD);
    if (!writes) continue;
    unpack(field->grid, &tile, incoming, values);
    store(context, &tile, values);
  }
  free(outgoing);
  free(incoming);
  free(values);
  free(sent);
}
