/* Moves a window over the pieces, and hands their sites to the threads. */
#include "predict/sweep.h"

#include "support/ranks.h"
#include "support/threads.h"

/* The sites that one halo serves. */
struct round {
  const struct sweep *sweep;
  int64_t first, end;
};

static bool work_on_batch(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)ctx;
  const struct round *round = argument;
  int64_t first = round->first + job * round->sweep->batch;
  round->sweep->work(round->sweep->owner, first, smaller(round->sweep->batch, round->end - first), thread);
  return true;
}

/* Returns the end of the sites whose columns fit one halo. */
static int64_t fill_halo(struct context *ctx, const struct sweep *sweep, int64_t first, int64_t end) {
  if (ctx->ranks == 1 && sweep->division->pieces == 1) return end;
  int64_t site = first;
  while (site < end && (site == first || !is_halo_full(sweep->window))) sweep->want(ctx, sweep->owner, site++);
  fetch_halo(ctx, sweep->window);
  return site;
}

static void sweep_piece(struct context *ctx, const struct sweep *sweep, int64_t piece) {
  int64_t end = sweep->sites->piece_starts[piece + 1];
  struct round round = {sweep, .end = sweep->sites->piece_starts[piece]};
  move_window(ctx, sweep->window, piece);
  for (int64_t left = 1; left > 0;) {
    round.first = round.end;
    round.end = fill_halo(ctx, sweep, round.first, end);
    run_jobs(ctx, sweep->threads, (round.end - round.first + sweep->batch - 1) / sweep->batch, work_on_batch, &round);
    left = end - round.end;
    sum_over_ranks(ctx, &left, 1);
  }
}

void sweep_sites(struct context *ctx, const struct sweep *sweep) {
  for (int64_t piece = 0; piece < sweep->division->pieces; piece++) {
    show_progress(ctx, piece, sweep->division->pieces);
    sweep_piece(ctx, sweep, piece);
  }
}
