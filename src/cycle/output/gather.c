#include "output/gather.h"

#include <stdlib.h>

#include "support/ranks.h"

static int cells_of(const struct grid *grid, const struct slab *slab, int rank) {
  int64_t count = 0;
  for (struct run run = {0}; next_run(slab, grid->shape[1], grid->starts[rank], grid->starts[rank + 1], &run);)
    count += run.length;
  return (int)count;
}

static void pack(const struct field *field, const struct slab *slab, int64_t first_member, double *packed) {
  for (struct run run = {0}; next_run(slab, field->grid->shape[1], field->first, field->first + field->count, &run);) {
    int64_t index = field_index(field, first_member + run.member, run.level, run.cell);
    for (int64_t i = 0; i < run.length; i++) *packed++ = field_value(field, index + i);
  }
}

static void unpack(struct context *ctx, const struct grid *grid, const struct slab *slab, const double *packed,
                   double *values) {
  for (int r = 0; r < ctx->ranks; r++)
    for (struct run run = {0}; next_run(slab, grid->shape[1], grid->starts[r], grid->starts[r + 1], &run);)
      for (int64_t i = 0; i < run.length; i++) values[run.offset + i * slab->strides[COLUMN]] = *packed++;
}

void gather_field(struct context *ctx, const struct field *field, const struct slabs *slabs, int writers,
                  slab_store store, void *destination) {
  bool writes = ctx->rank < writers;
  int64_t room = largest_slab(slabs);
  double *outgoing = allocate(ctx, room * writers, sizeof(double)),
         *incoming = allocate(ctx, writes * room, sizeof(double));
  double *values = allocate(ctx, writes * room, sizeof(double));
  int *sent = allocate(ctx, 4 * (int64_t)ctx->ranks, sizeof(int)), *sent_at = sent + ctx->ranks;
  int *received = sent_at + ctx->ranks, *received_at = received + ctx->ranks;
  struct slab slab;
  for (int64_t t = 0; get_slab(slabs, 0, field->grid->cells, t, &slab); t++) {
    for (int w = 0, own = cells_of(field->grid, &slab, ctx->rank); w < writers; w++) {
      sent[w] = own;
      sent_at[w] = w * own;
      pack(field, &slab, w * slabs->extent[MEMBER], outgoing + sent_at[w]);
    }
    for (int r = 0, at = 0; writes && r < ctx->ranks; at += received[r++]) {
      received[r] = cells_of(field->grid, &slab, r);
      received_at[r] = at;
    }
    if (ctx->ranks > 1)
      WITH_MPI(ctx, MPI_Alltoallv(outgoing, sent, sent_at, MPI_DOUBLE, incoming, received, received_at, MPI_DOUBLE,
                                  ctx->comm));
    if (!writes) continue;
    unpack(ctx, field->grid, &slab, ctx->ranks > 1 ? incoming : outgoing, values);
    store(ctx, destination, &slab, values);
  }
  release(outgoing);
  release(incoming);
  release(values);
  release(sent);
}
