/* What the ranks do together. Each function is collective unless it says otherwise. */
#ifndef KAIROS_RANKS_H
#define KAIROS_RANKS_H

#include <kairos.h>

#include "support/text.h"

/* The way into the cycle. If `work` fails on any rank, all return false with the same message. Threads may each run a
 * context of their own. */
bool run_guarded(struct context *ctx, bool (*work)(struct context *ctx, void *argument), void *argument);

/* If any rank has failed, now or lastingly, all get false and the same message. The second function only lets the
 * compiler see that a rank's own failure gives false. */
bool all_succeeded(struct context *ctx, bool succeeded);
static inline bool agree(struct context *ctx, bool succeeded) { return all_succeeded(ctx, succeeded) && succeeded; }

/* Not collective: records the filter's message as this rank's failure, unless the status is KAIROS_OK. */
bool library_ok(struct context *ctx, kairos_status status);

/* Every other collective call goes through one of these, which first make sure that no rank has given up. The call's
 * arguments must allocate nothing. */
#define WITH_MPI(ctx, call) (begin_collective(ctx), (void)(call))
#define WITH_FILTER(ctx, call) (agree(ctx, true) && library_ok(ctx, call))
void begin_collective(struct context *ctx);

/* Each value becomes its sum, or its greatest, over the ranks. */
void sum_over_ranks(struct context *ctx, int64_t *values, int64_t count);
void greatest_over_ranks(struct context *ctx, double *values, int64_t count);

/* The sum over the ranks before this one. */
int64_t sum_before_rank(struct context *ctx, int64_t value);
/* Returns every rank's bytes in turn. `*starts` gets where each rank's begin, and then their end. */
void *gather_on_all(struct context *ctx, const void *own, int64_t bytes, int64_t **starts) NEVER_NULL;

/* How many items go to each rank and come from each, in the ranks' order. */
struct routes {
  int *sent, *received;
  int64_t sent_count, received_count;
};

/* The routes keep `sent`. */
struct routes plan_routes(struct context *ctx, int *sent);
/* Not collective: the way back. */
struct routes reversed(struct routes routes);
/* Returns the items that arrive. */
void *exchange(struct context *ctx, struct routes routes, const void *items, size_t size) NEVER_NULL;

#endif
