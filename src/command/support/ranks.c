#include "command/support/ranks.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "command/support/progress.h"

enum { MESSAGE_BYTES = 4096 };

int this_rank = 0, rank_count = 1;

static char message[MESSAGE_BYTES];
static int64_t message_place;

void record_failure(const char *pattern, ...) {
  char fresh[MESSAGE_BYTES] = ""; /* an argument may be the last message */
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(fresh, sizeof fresh, pattern, arguments);
  va_end(arguments);
  memcpy(message, fresh, sizeof message);
  message_place = 0;
}

const char *failure_message(void) { return message; }

void place_failure(int64_t place) { message_place = place; }

bool all_succeeded(bool succeeded) {
  struct {
    double place;
    int rank;
  } first = {succeeded ? (double)INT64_MAX : (double)message_place, this_rank};
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
  if (first.place == (double)INT64_MAX) return true;
  MPI_Bcast(message, sizeof message, MPI_CHAR, first.rank, MPI_COMM_WORLD);
  return false;
}

void sum_over_ranks(int64_t *values, int64_t count) {
  MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
}

static void print_line(FILE *stream, const char *pattern, va_list arguments) {
  if (this_rank != 0) return;
  clear_progress();
  fprintf(stream, "%s\n", printable(format_list(pattern, arguments)));
  fflush(stream);
}

void say(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  print_line(stdout, pattern, arguments);
  va_end(arguments);
}

void complain(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  print_line(stderr, pattern, arguments);
  va_end(arguments);
}
