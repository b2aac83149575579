/* Packs each rank's part of a slab, sends it to the slab's writer, and puts it into the file's order there. */
#include "output/gather.h"

#include <string.h>

#include "state/values/runs.h"
#include "support/ranks.h"

struct gathering {
  const struct store *store;
  int writers;
  int64_t members; /* that each writer gets */
  size_t size;     /* of a value */
  char *outgoing, *incoming, *values;
  int *sent, *sent_at, *received, *received_at; /* in bytes, by rank */
};

static int bytes_from(const struct gathering *gathering, const struct slab *slab, int rank) {
  const struct store *store = gathering->store;
  struct cell_range share = cells_of_rank(store->division, store->grid, rank);
  int64_t count = 0;
  for (struct run run = {0}; next_long_run(slab, store->grid->shape[1], share, &run);) count += run.length;
  return (int)(count * gathering->size);
}

static void pack(const struct gathering *gathering, const struct slab *slab, int writer, char *packed) {
  const struct store *store = gathering->store;
  for (struct run run = {0}; next_long_run(slab, store->grid->shape[1], store->share, &run);) {
    get_row(store, writer * gathering->members + run.member, run.level, (struct cell_range){run.cell, run.length},
            packed);
    packed += run.length * gathering->size;
  }
}

static void unpack(const struct gathering *gathering, const struct slab *slab, const char *packed) {
  const struct store *store = gathering->store;
  size_t size = gathering->size;
  int64_t stride = slab->strides[COLUMN];
  for (int r = 0; r < store->division->ranks; r++) {
    struct cell_range share = cells_of_rank(store->division, store->grid, r);
    for (struct run run = {0}; next_long_run(slab, store->grid->shape[1], share, &run);) {
      char *to = gathering->values + run.offset * size;
      if (stride == 1) memcpy(to, packed, run.length * size);
      for (int64_t i = 0; stride != 1 && i < run.length; i++) memcpy(to + i * stride * size, packed + i * size, size);
      packed += run.length * size;
    }
  }
}

/* Returns where a writer finds its slab's packed values. */
static const char *send_to_writers(struct context *ctx, const struct gathering *gathering, const struct slab *slab) {
  int own = bytes_from(gathering, slab, ctx->rank);
  for (int w = 0; w < gathering->writers; w++) {
    gathering->sent[w] = own;
    gathering->sent_at[w] = w * own;
    pack(gathering, slab, w, gathering->outgoing + gathering->sent_at[w]);
  }
  if (ctx->ranks == 1) return gathering->outgoing;

  int end = 0;
  for (int r = 0; r < ctx->ranks && ctx->rank < gathering->writers; r++) {
    gathering->received[r] = bytes_from(gathering, slab, r);
    gathering->received_at[r] = end;
    end += gathering->received[r];
  }
  WITH_MPI(ctx, MPI_Alltoallv(gathering->outgoing, gathering->sent, gathering->sent_at, MPI_BYTE, gathering->incoming,
                              gathering->received, gathering->received_at, MPI_BYTE, ctx->comm));
  return gathering->incoming;
}

/* Every rank has all of a store without a grid, so nothing is sent. */
static void write_own_numbers(struct context *ctx, const struct store *store, const struct slabs *slabs,
                              slab_writer write, void *destination) {
  size_t size = element_size(store->element);
  char *values = allocate(ctx, largest_slab(slabs), size);
  struct slab slab;
  for (int64_t s = 0; get_slab(slabs, 0, 1, s, &slab); s++) {
    for (struct run run = {0}; next_run(&slab, 1, 0, 1, &run);)
      get_row(store, ctx->rank * slabs->extent[MEMBER] + run.member, run.level, store->share,
              values + run.offset * size);
    write(ctx, destination, &slab, &(struct field){.element = store->element, .data = values});
  }
  release(values);
}

void gather_store(struct context *ctx, const struct store *store, const struct slabs *slabs, int writers,
                  slab_writer write, void *destination) {
  bool writes = ctx->rank < writers;
  if (!store->grid) {
    if (writes) write_own_numbers(ctx, store, slabs, write, destination);
    return;
  }

  int64_t room = largest_slab(slabs);
  struct gathering gathering = {store, writers, slabs->extent[MEMBER], element_size(store->element)};
  gathering.outgoing = allocate(ctx, room * writers, gathering.size);
  gathering.incoming = allocate(ctx, writes && ctx->ranks > 1 ? room : 0, gathering.size);
  gathering.values = allocate(ctx, writes ? room : 0, gathering.size);
  gathering.sent = allocate(ctx, 4 * (int64_t)ctx->ranks, sizeof(int));
  gathering.sent_at = gathering.sent + ctx->ranks;
  gathering.received = gathering.sent_at + ctx->ranks;
  gathering.received_at = gathering.received + ctx->ranks;

  struct slab slab;
  for (int64_t s = 0; get_slab(slabs, 0, store->grid->cells, s, &slab); s++) {
    const char *packed = send_to_writers(ctx, &gathering, &slab);
    if (!writes) continue;
    unpack(&gathering, &slab, packed);
    write(ctx, destination, &slab, &(struct field){.element = store->element, .data = gathering.values});
  }
  release(gathering.outgoing);
  release(gathering.incoming);
  release(gathering.values);
  release(gathering.sent);
}
