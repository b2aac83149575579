/* Running jobs on a rank's threads. */
#include "support/threads.h"

bool run_jobs(struct context *ctx, int threads, int64_t count, job_function function, void *argument) {
  (void)threads;
  for (int64_t job = 0; job < count; job++)
    if (!function(ctx, argument, job, 0)) return false;
  return true;
}

int threads_for(const struct context *ctx, int64_t values) {
  enum { VALUES_PER_THREAD = 1 << 17 }; /* These take longer than starting a thread does. */
  int64_t useful = values / VALUES_PER_THREAD + 1;
  return useful < ctx->threads ? (int)useful : ctx->threads;
}
