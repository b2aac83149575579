/* All that one run of the library above the filter owns: its ranks, its memory, its open files and its last failure.
 *
 * A function that fails records why and returns false. Where it cannot, as when memory runs out, it gives up: control
 * returns to `run_guarded`, and the other ranks follow when they next meet. Nothing leaks either way, since the context
 * frees what was taken. */
#ifndef KAIROS_CONTEXT_H
#define KAIROS_CONTEXT_H

#include <mpi.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(pattern) __attribute__((format(printf, pattern, (pattern) + 1)))

enum { MESSAGE_BYTES = 4096, MOST_PHASES = 16 };

/* Either function may be NULL. Every rank gets the same warnings. */
struct listener {
  void *data;
  void (*warning)(void *data, const char *text, bool grave); /* a grave one says that the run achieves little */
  /* `phase` is NULL at the end, and `total` is 0 where it is unknown. Returning false stops the run. */
  bool (*progress)(void *data, const char *phase, int64_t done, int64_t total);
};

/* Precedes each block of memory, and keeps malloc's alignment. */
struct link {
  struct link *previous, *next;
};

struct phase {
  const char *name;
  double start;
};

struct context {
  MPI_Comm comm;
  int rank, ranks;
  int threads;            /* that this rank may run */
  const char *folder;     /* that relative paths start from; NULL for the current one */
  const char *units_file; /* UDUNITS' database; NULL for its own choice */
  struct listener listener;

  char message[MESSAGE_BYTES];
  int64_t message_place, warnings;
  struct phase phases[MOST_PHASES];
  int phase_count;

  struct link blocks;
  struct closer *closers;
  struct datasets *datasets;
  struct open_files *open_files;
  struct ut_system *units;
  jmp_buf exit;
  bool others_know; /* why this rank gave up */
};

/* NULL without memory. */
struct context *new_context(MPI_Comm comm, struct listener listener);
void free_context(struct context *ctx);

/* Collective: the way into the library. If `work` fails on any rank, all return false with the same message. Threads
 * may each run a context of their own. */
bool run_guarded(struct context *ctx, bool (*work)(struct context *ctx, void *argument), void *argument);
_Noreturn void give_up(struct context *ctx);

/* Has `close` called when the context is freed, the latest first. Call this before taking what it is to close. */
void close_later(struct context *ctx, void (*close)(void *what), void *what);

/* netCDF, UDUNITS and muParser are not safe in threads, so guarded work holds a lock, except between these two. */
void let_other_threads_in(void);
void keep_other_threads_out(void);

void record_failure(struct context *ctx, const char *pattern, ...) PRINTF_LIKE(2);
#define fail(...) (record_failure(__VA_ARGS__), false)

/* Of several ranks' failures the one with the lowest place is reported, so that it is the same on any ranks. */
void place_failure(struct context *ctx, int64_t place);

void give_warning(struct context *ctx, bool grave, const char *pattern, ...) PRINTF_LIKE(3);
#define warn(ctx, ...) give_warning(ctx, false, __VA_ARGS__)
#define warn_gravely(ctx, ...) give_warning(ctx, true, __VA_ARGS__)

/* Ends the phase before. Every rank begins the same phases; NULL begins none. */
void begin_phase(struct context *ctx, const char *name);
/* If the listener stops the run, the first gives up, and the second returns false. */
void show_progress(struct context *ctx, int64_t done, int64_t total);
bool tell_progress(const struct context *ctx, int64_t done, int64_t total);

#endif
