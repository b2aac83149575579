#include "command/support/progress.h"

#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "command/support/ranks.h"

static struct phase {
  const char *name;
  double start;
} phases[16];
static int phase_count;
static bool on_screen;

void clear_progress(void) {
  if (on_screen) fputs("\r\033[K", stderr);
  on_screen = false;
}

void show_progress(int64_t done, int64_t total) {
  clear_progress();
  if (this_rank != 0 || phase_count == 0 || !phases[phase_count - 1].name || !isatty(STDERR_FILENO)) return;
  fprintf(stderr, "[%.0f s] %s", MPI_Wtime() - phases[0].start, phases[phase_count - 1].name);
  if (total > 0) fprintf(stderr, ": %.0f%%", 100.0 * done / total);
  on_screen = true;
}

void begin_phase(const char *name) {
  if (phase_count < LENGTH(phases)) phases[phase_count++] = (struct phase){name, MPI_Wtime()};
  show_progress(0, 0);
}

static void print_over_ranks(const char *name, double value) {
  double most, sum;
  MPI_Allreduce(&value, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  say("%-28s %10.3f %10.2f", name, most, sum > 0 ? most * rank_count / sum : 1.0);
}

void print_phase_times(void) {
  say("%-28s %10s %10s", "the command, in seconds", "most", "most/mean");
  for (int p = 0; p + 1 < phase_count; p++) print_over_ranks(phases[p].name, phases[p + 1].start - phases[p].start);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  print_over_ranks("peak memory, in GB", usage.ru_maxrss * 1024e-9);
}
