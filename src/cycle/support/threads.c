/* Runs jobs on a rank's threads. Each thread has a copy of the caller's context, and so a failure of its own. */
#include "support/threads.h"

#include <pthread.h>
#include <stdatomic.h>

#include "support/memory.h"

struct team {
  job_function function;
  void *argument;
  int64_t count;
  _Atomic int64_t next_job;
  atomic_bool stops;
};

struct worker {
  struct team *team;
  int number;
  struct context ctx;
  pthread_t thread;
  int64_t job; /* The one that it did last. */
  enum { SUCCEEDED, FAILED, RAN_OUT_OF_MEMORY } outcome;
};

/* A job that has been taken is always done, so all those below a failed one are. */
static void do_jobs(struct worker *worker) {
  struct team *team = worker->team;
  worker->job = worker->number == 0 ? 0 : team->next_job++;
  while (worker->job < team->count) {
    if (!team->function(&worker->ctx, team->argument, worker->job, worker->number)) {
      worker->outcome = FAILED;
      return;
    }
    if (team->stops) return;
    worker->job = team->next_job++;
  }
}

static void *work(void *argument) {
  struct worker *worker = argument;
  if (setjmp(worker->ctx.exit))
    worker->outcome = RAN_OUT_OF_MEMORY;
  else
    do_jobs(worker);
  if (worker->outcome != SUCCEEDED) worker->team->stops = true;
  return NULL;
}

/* Passes on the failure of the lowest job. */
static bool collect(struct context *ctx, struct worker *workers, int count) {
  const struct worker *first = NULL;
  for (const struct worker *worker = workers; worker < workers + count; worker++)
    if (worker->outcome != SUCCEEDED && (!first || worker->job < first->job)) first = worker;

  bool ok = !first;
  bool ran_out = first && first->outcome == RAN_OUT_OF_MEMORY;
  if (first) {
    record_failure(ctx, "%s", first->ctx.message);
    place_failure(ctx, first->ctx.message_place);
    ctx->is_system_error = first->ctx.is_system_error;
  }
  release(workers);
  if (ran_out) give_up(ctx);
  return ok;
}

bool run_jobs(struct context *ctx, int threads, int64_t count, job_function function, void *argument) {
  threads = (int)smaller(smaller(threads, ctx->threads), count);
  if (threads <= 1) {
    for (int64_t job = 0; job < count; job++)
      if (!function(ctx, argument, job, 0)) return false;
    return true;
  }

  struct team team = {function, argument, count, .next_job = 1};
  struct worker *workers = allocate(ctx, threads, sizeof *workers);
  for (int t = 0; t < threads; t++) workers[t] = (struct worker){&team, t, *ctx};

  /* If a thread cannot be started, the others do its share. */
  int started = 1;
  while (started < threads && pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0) started++;
  work(&workers[0]);
  for (int t = 1; t < started; t++) pthread_join(workers[t].thread, NULL);
  return collect(ctx, workers, started);
}

int threads_for(const struct context *ctx, int64_t values) {
  enum { VALUES_PER_THREAD = 1 << 17 }; /* These take longer than starting a thread does. */
  int64_t useful = values / VALUES_PER_THREAD + 1;
  return useful < ctx->threads ? (int)useful : ctx->threads;
}
