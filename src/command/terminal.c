/* Keeps a line of progress at the bottom of the terminal, and clears it before anything else is printed. */
#include "command/terminal.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static bool progress_on_screen;
static double start_time;

static void clear_progress(void) {
  if (progress_on_screen) fputs(CLEAR_LINE, stderr);
  progress_on_screen = false;
}

/* Returns true, since it never stops the run. */
static bool print_progress(void *is_silent, const char *phase, int64_t done, int64_t total) {
  clear_progress();
  if (*(const bool *)is_silent || !phase || !isatty(STDERR_FILENO)) return true;

  if (start_time == 0) start_time = MPI_Wtime();
  fprintf(stderr, "[%.0f s] %s", MPI_Wtime() - start_time, phase);
  if (total > 0) fprintf(stderr, ": %.0f%%", 100.0 * done / total);
  progress_on_screen = true;
  return true;
}

static void print_warning(void *is_silent, const char *text, bool grave) {
  clear_progress();
  if (!*(const bool *)is_silent) fprintf(stderr, "kairos: %s: %s\n", grave ? "WARNING" : "warning", text);
}

struct listener terminal_listener(const bool *is_silent) {
  return (struct listener){.data = (void *)is_silent, .warning = print_warning, .progress = print_progress};
}

void say(struct context *ctx, const char *pattern, ...) {
  if (ctx->rank != 0) return;
  va_list arguments;
  va_start(arguments, pattern);
  char *line = format_list(ctx, pattern, arguments);
  va_end(arguments);

  const char *shown = printable(ctx, line);
  clear_progress();
  puts(shown);
  fflush(stdout);
  release((void *)shown);
  release(line);
}

void print_failure(const struct context *ctx, const char *before, const char *after) {
  enum { BYTES_PER_ESCAPE = 4 };
  char shown[BYTES_PER_ESCAPE * MESSAGE_BYTES];
  escape_into(shown, ctx->message);
  clear_progress();
  if (ctx->rank == 0) fprintf(stderr, "%s%s%s\n", before, shown, after);
}
