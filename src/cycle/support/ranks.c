/* How the ranks agree on a failure, and the messages that they exchange. */
#include "support/ranks.h"

#include <stdio.h>
#include <string.h>

bool library_ok(struct context *ctx, kairos_status status) {
  return status == KAIROS_OK || fail(ctx, "%s", kairos_last_error());
}

/* ---- Agreeing ---- */

/* Gives all ranks the failure of one. Nothing here allocates, since that rank may have no memory. */
static void share_failure(struct context *ctx, bool succeeded, int reporter) {
  struct {
    char message[MESSAGE_BYTES], host[MPI_MAX_PROCESSOR_NAME];
    bool is_system_error;
  } report = {.is_system_error = ctx->is_system_error};
  memcpy(report.message, ctx->message, sizeof report.message);
  MPI_Get_processor_name(report.host, &(int){0});
  MPI_Bcast(&report, sizeof report, MPI_BYTE, reporter, ctx->comm);

  int all_met_it = !succeeded && same_text(ctx->message, report.message);
  if (report.is_system_error) MPI_Allreduce(MPI_IN_PLACE, &all_met_it, 1, MPI_INT, MPI_LAND, ctx->comm);

  int64_t place = ctx->message_place;
  if (report.is_system_error && !all_met_it)
    record_failure(ctx, "%s (rank %d, on host %s)", report.message, reporter, report.host);
  else
    record_failure(ctx, "%s", report.message);
  place_failure(ctx, place);
  ctx->is_system_error = false;
}

/* Every collective call begins with a meeting, and so does the end of a run. A rank that has come to the end early will
 * join no other call, so those that meet it there give up. */
static bool meet(struct context *ctx, bool succeeded, bool at_the_end) {
  if (ctx->ranks == 1) return succeeded;

  enum { FIRST_FAILURE, FIRST_AT_THE_END, QUESTIONS };
  const double no_failure = (double)INT64_MAX;
  struct {
    double value;
    int rank;
  } least[QUESTIONS] = {[FIRST_FAILURE] = {succeeded ? no_failure : (double)ctx->message_place, ctx->rank},
                        [FIRST_AT_THE_END] = {!at_the_end, ctx->rank}};
  MPI_Allreduce(MPI_IN_PLACE, least, QUESTIONS, MPI_DOUBLE_INT, MPI_MINLOC, ctx->comm);

  bool all_did = least[FIRST_FAILURE].value == no_failure;
  if (!all_did) share_failure(ctx, succeeded, least[FIRST_FAILURE].rank);
  if (at_the_end || least[FIRST_AT_THE_END].value > 0) return all_did;
  ctx->others_know = true;
  give_up(ctx);
}

bool all_succeeded(struct context *ctx, bool succeeded) {
  return meet(ctx, !recall_lasting_failure(ctx) && succeeded, false);
}

void begin_collective(struct context *ctx) {
  if (!meet(ctx, true, false)) give_up(ctx);
}

bool run_guarded(struct context *ctx, bool (*work)(struct context *ctx, void *argument), void *argument) {
  volatile bool ok = false;
  ctx->others_know = false;
  if (!setjmp(ctx->exit)) ok = work(ctx, argument);
  return !ctx->others_know && meet(ctx, !recall_lasting_failure(ctx) && ok, true);
}

/* ---- Sums and gathering ---- */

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
  int64_t *sizes = allocate(ctx, ctx->ranks, sizeof *sizes);
  sizes[ctx->rank] = bytes;
  sum_over_ranks(ctx, sizes, ctx->ranks);

  int *counts = allocate(ctx, ctx->ranks, sizeof *counts);
  int *places = allocate(ctx, ctx->ranks, sizeof *places);
  *starts = allocate(ctx, ctx->ranks + 1, sizeof **starts);
  for (int r = 0; r < ctx->ranks; r++) {
    counts[r] = (int)sizes[r];
    places[r] = (int)(*starts)[r];
    (*starts)[r + 1] = (*starts)[r] + sizes[r];
  }

  int64_t total = (*starts)[ctx->ranks];
  if (total > INT32_MAX) run_out_of_memory(ctx, (double)total); /* MPI counts in ints. */
  char *all = allocate(ctx, total, 1);
  if (bytes) memcpy(all + places[ctx->rank], own, bytes);
  if (ctx->ranks > 1)
    WITH_MPI(ctx, MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts, places, MPI_BYTE, ctx->comm));

  release(sizes);
  release(counts);
  release(places);
  return all;
}

/* ---- Exchanges ---- */

struct routes plan_routes(struct context *ctx, int *sent) {
  struct routes routes = {sent, allocate(ctx, ctx->ranks, sizeof(int)), 0, 0};
  routes.received[0] = sent[0];
  if (ctx->ranks > 1) WITH_MPI(ctx, MPI_Alltoall(sent, 1, MPI_INT, routes.received, 1, MPI_INT, ctx->comm));

  for (int r = 0; r < ctx->ranks; r++) {
    routes.sent_count += sent[r];
    routes.received_count += routes.received[r];
  }
  return routes;
}

struct routes reversed(struct routes routes) {
  return (struct routes){routes.received, routes.sent, routes.received_count, routes.sent_count};
}

/* Where each rank's items begin. */
static int *places_of(struct context *ctx, const int *counts) {
  int *places = allocate(ctx, ctx->ranks, sizeof *places);
  for (int r = 1; r < ctx->ranks; r++) places[r] = places[r - 1] + counts[r - 1];
  return places;
}

void *exchange(struct context *ctx, struct routes routes, const void *items, size_t size) {
  void *arrived = allocate(ctx, routes.received_count, size);
  if (ctx->ranks == 1) return routes.sent_count ? memcpy(arrived, items, routes.sent_count * size) : arrived;

  int *from = places_of(ctx, routes.sent);
  int *to = places_of(ctx, routes.received);
  begin_collective(ctx);
  MPI_Datatype item;
  MPI_Type_contiguous((int)size, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Alltoallv(items, routes.sent, from, item, arrived, routes.received, to, item, ctx->comm);
  MPI_Type_free(&item);

  release(from);
  release(to);
  return arrived;
}
