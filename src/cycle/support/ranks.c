#include "support/ranks.h"

#include <string.h>

bool library_ok(struct context *ctx, kairos_status status) {
  return status == KAIROS_OK || fail(ctx, "%s", kairos_last_error());
}

static bool meet(struct context *ctx, bool succeeded, bool at_the_end) {
  struct {
    double value;
    int rank;
  } least[2] = {{succeeded ? (double)INT64_MAX : (double)ctx->message_place, ctx->rank}, {!at_the_end, ctx->rank}};
  if (ctx->ranks == 1) return succeeded;
  let_other_threads_in();
  MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_DOUBLE_INT, MPI_MINLOC, ctx->comm);
  succeeded = least[0].value == (double)INT64_MAX;
  if (!succeeded) MPI_Bcast(ctx->message, sizeof ctx->message, MPI_CHAR, least[0].rank, ctx->comm);
  keep_other_threads_out();
  if (at_the_end || least[1].value > 0) return succeeded;
  ctx->others_know = true;
  give_up(ctx);
}

bool all_succeeded(struct context *ctx, bool succeeded) { return meet(ctx, succeeded, false); }
bool agree_at_the_end(struct context *ctx, bool succeeded) { return meet(ctx, succeeded, true); }

void begin_collective(struct context *ctx) {
  if (!meet(ctx, true, false)) give_up(ctx);
  let_other_threads_in();
}

bool end_collective(struct context *ctx, kairos_status status) {
  keep_other_threads_out();
  return library_ok(ctx, status);
}

void sum_over_ranks(struct context *ctx, int64_t *values, int64_t count) {
  if (ctx->ranks > 1) WITH_MPI(ctx, MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_SUM, ctx->comm));
}

void greatest_over_ranks(struct context *ctx, double *values, int64_t count) {
  if (ctx->ranks > 1) WITH_MPI(ctx, MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_MAX, ctx->comm));
}

int64_t sum_before_rank(struct context *ctx, int64_t value) {
  int64_t sum = 0;
  if (ctx->ranks > 1) WITH_MPI(ctx, MPI_Exscan(&value, &sum, 1, MPI_INT64_T, MPI_SUM, ctx->comm));
  return ctx->rank ? sum : 0;
}

void *gather_on_all(struct context *ctx, const void *own, int64_t bytes, int64_t **starts) {
  int64_t *ends = (*starts = allocate(ctx, ctx->ranks + 1, sizeof **starts)) + 1;
  int *counts = allocate(ctx, 2 * (int64_t)ctx->ranks, sizeof *counts), *places = counts + ctx->ranks;
  ends[ctx->rank] = bytes;
  sum_over_ranks(ctx, ends, ctx->ranks);
  for (int r = 0; r < ctx->ranks; r++) counts[r] = (int)ends[r], places[r] = (int)ends[r - 1], ends[r] += ends[r - 1];
  char *all = allocate(ctx, ends[ctx->ranks - 1] > INT32_MAX ? INT64_MAX : ends[ctx->ranks - 1], 1);
  memcpy(all + places[ctx->rank], own, bytes);
  if (ctx->ranks > 1)
    WITH_MPI(ctx, MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts, places, MPI_BYTE, ctx->comm));
  release(counts);
  return all;
}

struct routes plan_routes(struct context *ctx, int *sent) {
  struct routes routes = {sent, allocate(ctx, ctx->ranks, sizeof(int)), 0, 0};
  routes.received[0] = sent[0];
  if (ctx->ranks > 1) WITH_MPI(ctx, MPI_Alltoall(sent, 1, MPI_INT, routes.received, 1, MPI_INT, ctx->comm));
  for (int r = 0; r < ctx->ranks; r++) routes.sent_count += sent[r], routes.received_count += routes.received[r];
  return routes;
}

struct routes reversed(struct routes routes) {
  return (struct routes){routes.received, routes.sent, routes.received_count, routes.sent_count};
}

void *exchange(struct context *ctx, struct routes routes, const void *items, size_t size) {
  int *from = allocate(ctx, 2 * (int64_t)ctx->ranks, sizeof *from), *to = from + ctx->ranks;
  for (int r = 1; r < ctx->ranks; r++)
    from[r] = from[r - 1] + routes.sent[r - 1], to[r] = to[r - 1] + routes.received[r - 1];
  void *arrived = allocate(ctx, routes.received_count, size);
  if (ctx->ranks == 1)
    return release(from), routes.sent_count ? memcpy(arrived, items, routes.sent_count * size) : arrived;
  MPI_Datatype item;
  begin_collective(ctx);
  MPI_Type_contiguous((int)size, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Alltoallv(items, routes.sent, from, item, arrived, routes.received, to, item, ctx->comm);
  MPI_Type_free(&item);
  keep_other_threads_out();
  release(from);
  return arrived;
}
