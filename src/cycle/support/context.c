/* The life of a context, and its failures, warnings and progress. */
#include "support/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/escape.h"
#include "support/locks.h"

struct closer {
  void (*close)(void *what);
  void *what;
  struct closer *next;
};

struct context *new_context(MPI_Comm comm, struct listener listener) {
  struct context *ctx = malloc(sizeof *ctx);
  struct shared *shared = calloc(1, sizeof *shared);
  if (!ctx || !shared) {
    free(ctx);
    free(shared);
    return NULL;
  }

  shared->blocks = (struct link){&shared->blocks, &shared->blocks};
  *ctx = (struct context){.comm = comm, .ranks = 1, .threads = 1, .listener = listener, .shared = shared};
  if (comm != MPI_COMM_NULL) {
    MPI_Comm_rank(comm, &ctx->rank);
    MPI_Comm_size(comm, &ctx->ranks);
  }
  return ctx;
}

void free_context(struct context *ctx) {
  if (!ctx) return;
  struct shared *shared = ctx->shared;

  for (struct closer *closer = shared->closers, *next; closer; closer = next) {
    next = closer->next;
    closer->close(closer->what);
    free(closer);
  }
  for (struct warning *warning = shared->warnings, *next; warning; warning = next) {
    next = warning->next;
    free(warning);
  }
  for (struct link *link = shared->blocks.next, *next; link != &shared->blocks; link = next) {
    next = link->next;
    free(link);
  }
  free(shared);
  free(ctx);
}

void close_later(struct context *ctx, void (*close)(void *what), void *what) {
  struct closer *closer = malloc(sizeof *closer);
  if (!closer) run_out_of_memory(ctx, sizeof *closer);

  take_lock(TABLES_LOCK);
  *closer = (struct closer){close, what, ctx->shared->closers};
  ctx->shared->closers = closer;
  drop_lock(TABLES_LOCK);
}

/* ---- Failures ---- */

void record_failure(struct context *ctx, const char *pattern, ...) {
  char fresh[MESSAGE_BYTES] = "";
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(fresh, sizeof fresh, pattern, arguments);
  va_end(arguments);

  bool quotes_the_last = strstr(fresh, ctx->message) != NULL;
  ctx->is_system_error = ctx->is_system_error && quotes_the_last;
  memcpy(ctx->message, fresh, sizeof fresh);
  ctx->message_place = 0;
}

void place_failure(struct context *ctx, int64_t place) { ctx->message_place = place; }

void blame_system(struct context *ctx) { ctx->is_system_error = true; }

void make_failure_last(struct context *ctx) {
  char *lasting = ctx->shared->lasting_failure;
  take_lock(TABLES_LOCK);
  if (!*lasting) memcpy(lasting, ctx->message, MESSAGE_BYTES);
  drop_lock(TABLES_LOCK);
}

static bool has_lasting_failure(const struct context *ctx) {
  return LOCKED(TABLES_LOCK, *ctx->shared->lasting_failure != '\0');
}

bool recall_lasting_failure(struct context *ctx) {
  if (!has_lasting_failure(ctx)) return false;
  record_failure(ctx, "%s", ctx->shared->lasting_failure);
  place_failure(ctx, -1); /* It comes before any other, which may only follow from it. */
  return true;
}

void give_up(struct context *ctx) {
  drop_all_locks();
  longjmp(ctx->exit, 1);
}

void run_out_of_memory(struct context *ctx, double bytes) {
  record_failure(ctx, "rank %d has no memory for %.0f MB more; use more nodes (--dry-run estimates it)", ctx->rank,
                 bytes / 1e6);
  give_up(ctx);
}

/* ---- Warnings and progress ---- */

static void keep_warning(struct context *ctx, const char *text) {
  size_t bytes = strlen(text) + 1;
  struct warning *warning = calloc(1, sizeof *warning + bytes);
  if (!warning) run_out_of_memory(ctx, (double)bytes);
  memcpy(warning->text, text, bytes);

  take_lock(TABLES_LOCK);
  struct warning **end = &ctx->shared->warnings;
  while (*end) end = &(*end)->next;
  *end = warning;
  drop_lock(TABLES_LOCK);
}

void give_warning(struct context *ctx, bool grave, const char *pattern, ...) {
  char text[MESSAGE_BYTES] = "";
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);

  char shown[ESCAPED_BYTES * MESSAGE_BYTES];
  escape_into(shown, text);
  ctx->warnings++;
  keep_warning(ctx, shown);
  if (ctx->listener.warning) ctx->listener.warning(ctx->listener.data, shown, grave);
}

bool tell_progress(const struct context *ctx, int64_t done, int64_t total) {
  const char *phase = ctx->phase_count ? ctx->phases[ctx->phase_count - 1].name : NULL;
  return !ctx->listener.progress || ctx->listener.progress(ctx->listener.data, phase, done, total);
}

void show_progress(struct context *ctx, int64_t done, int64_t total) {
  if (has_lasting_failure(ctx) || tell_progress(ctx, done, total)) return;
  record_failure(ctx, "the run was interrupted");
  make_failure_last(ctx);
}

void begin_phase(struct context *ctx, const char *name) {
  if (ctx->phase_count < MOST_PHASES) ctx->phases[ctx->phase_count++] = (struct phase){name, MPI_Wtime()};
  show_progress(ctx, 0, 0);
}
