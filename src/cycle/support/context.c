#include "support/context.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/ranks.h"

struct closer {
  void (*close)(void *what);
  void *what;
  struct closer *next;
};

static pthread_mutex_t libraries = PTHREAD_MUTEX_INITIALIZER;

void let_other_threads_in(void) { pthread_mutex_unlock(&libraries); }
void keep_other_threads_out(void) { pthread_mutex_lock(&libraries); }

struct context *new_context(MPI_Comm comm, struct listener listener) {
  struct context *ctx = calloc(1, sizeof *ctx);
  if (!ctx) return NULL;
  ctx->comm = comm;
  ctx->ranks = 1;
  ctx->threads = 1;
  ctx->listener = listener;
  ctx->blocks = (struct link){&ctx->blocks, &ctx->blocks};
  if (comm == MPI_COMM_NULL) return ctx;
  MPI_Comm_rank(comm, &ctx->rank);
  MPI_Comm_size(comm, &ctx->ranks);
  return ctx;
}

void free_context(struct context *ctx) {
  if (!ctx) return;
  keep_other_threads_out();
  for (const struct closer *closer = ctx->closers; closer; closer = closer->next) closer->close(closer->what);
  let_other_threads_in();
  for (struct link *link = ctx->blocks.next, *next; link != &ctx->blocks; link = next) {
    next = link->next;
    free(link);
  }
  free(ctx);
}

void close_later(struct context *ctx, void (*close)(void *what), void *what) {
  struct closer *closer = allocate(ctx, 1, sizeof *closer);
  *closer = (struct closer){close, what, ctx->closers};
  ctx->closers = closer;
}

bool run_guarded(struct context *ctx, bool (*work)(struct context *ctx, void *argument), void *argument) {
  volatile bool ok = false;
  ctx->others_know = false;
  keep_other_threads_out();
  if (!setjmp(ctx->exit)) ok = work(ctx, argument);
  if (!ctx->others_know) ok = agree_at_the_end(ctx, ok);
  let_other_threads_in();
  return ok;
}

void give_up(struct context *ctx) { longjmp(ctx->exit, 1); }

void record_failure(struct context *ctx, const char *pattern, ...) {
  char fresh[MESSAGE_BYTES] = ""; /* an argument may be the last message */
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(fresh, sizeof fresh, pattern, arguments);
  va_end(arguments);
  memcpy(ctx->message, fresh, sizeof fresh);
  ctx->message_place = 0;
}

void place_failure(struct context *ctx, int64_t place) { ctx->message_place = place; }

void give_warning(struct context *ctx, bool grave, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  const char *text = printable(ctx, format_list(ctx, pattern, arguments));
  va_end(arguments);
  ctx->warnings++;
  if (ctx->listener.warning) ctx->listener.warning(ctx->listener.data, text, grave);
}

bool tell_progress(const struct context *ctx, int64_t done, int64_t total) {
  const char *phase = ctx->phase_count ? ctx->phases[ctx->phase_count - 1].name : NULL;
  return !ctx->listener.progress || ctx->listener.progress(ctx->listener.data, phase, done, total);
}

void show_progress(struct context *ctx, int64_t done, int64_t total) {
  if (tell_progress(ctx, done, total)) return;
  record_failure(ctx, "the run was interrupted");
  give_up(ctx);
}

void begin_phase(struct context *ctx, const char *name) {
  if (ctx->phase_count < MOST_PHASES) ctx->phases[ctx->phase_count++] = (struct phase){name, MPI_Wtime()};
  show_progress(ctx, 0, 0);
}
