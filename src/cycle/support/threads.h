/* Running jobs on a rank's threads. */
#ifndef KAIROS_THREADS_H
#define KAIROS_THREADS_H

#include "support/context.h"

/* Does one job. `thread` is below the context's number of threads, and no two jobs run at once with the same one. The
 * function may allocate, read data sets and fail, through the context that it is given. It must send no message, give
 * no warning and show no progress. */
typedef bool (*job_function)(struct context *ctx, void *argument, int64_t job, int thread);

/* Does the jobs from 0 to `count` on up to `threads` threads, but no more than the context's. Jobs begin in their
 * order. The caller's thread is number 0, and does job 0. If any fail, the failure is that of the lowest of them, and
 * later ones may be left undone. What a job allocates outlives it. */
bool run_jobs(struct context *ctx, int threads, int64_t count, job_function function, void *argument);

/* As many of the context's threads as it pays to start for work on so many values. */
int threads_for(const struct context *ctx, int64_t values);

#endif
