#include "binding.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cycle.h"
#include "support/ranks.h"

bool kairos_python_runs_mpi(void) {
  int started = 0, ended = 0;
  MPI_Initialized(&started), MPI_Finalized(&ended);
  return started && !ended;
}

/* MPI_Init leaves variables in the environment that would mislead an MPI program which this process starts. */
bool kairos_python_start_mpi(char **defaults) {
  static char **before; /* the environment, from then on */
  int started = 0, level = 0;
  size_t count = 0;
  MPI_Initialized(&started);
  while (environ[count]) count++;
  if (started || !(before = (char **)calloc(count + 1, sizeof *before))) return false;
  memcpy((void *)before, (void *)environ, count * sizeof *before);
  for (; *defaults; defaults++) putenv(*defaults);
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  environ = before;
  return true;
}

void kairos_python_end_mpi(void) {
  if (kairos_python_runs_mpi()) MPI_Finalize();
}

/* Threads take turns to make and free communicators. A fork waits for its turn too, so that the child finds neither
 * this lock nor one of MPI's held. */
static pthread_mutex_t communicators = PTHREAD_MUTEX_INITIALIZER;

static void lock_communicators(void) { pthread_mutex_lock(&communicators); }
static void unlock_communicators(void) { pthread_mutex_unlock(&communicators); }

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(lock_communicators, unlock_communicators, unlock_communicators);
}

/* Threads must not share a communicator, so each caller that is alone gets its own. Without MPI, the library says so.
 */
static MPI_Comm take_comm(int handle) {
  MPI_Comm comm = MPI_COMM_NULL;
  if (!kairos_python_runs_mpi()) return comm;
  if (handle >= 0) return MPI_Comm_f2c(handle);
  lock_communicators();
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  unlock_communicators();
  return comm;
}

static void return_comm(int handle, MPI_Comm comm) {
  if (handle >= 0 || comm == MPI_COMM_NULL) return;
  lock_communicators();
  MPI_Comm_free(&comm);
  unlock_communicators();
}

kairos_status kairos_python_create(int comm, const kairos_parameters *parameters, kairos_filter **filter) {
  MPI_Comm taken = take_comm(comm);
  kairos_status status = kairos_create_from_parameters(taken, parameters, filter);
  return_comm(comm, taken);
  return status;
}

kairos_status kairos_python_transposer_create(int comm, int64_t member, int64_t model_count, const int64_t *model_rows,
                                              int64_t count, kairos_transposer **transposer) {
  MPI_Comm taken = take_comm(comm);
  kairos_status status = kairos_transposer_create(taken, member, model_count, model_rows, count, transposer);
  return_comm(comm, taken);
  return status;
}

static bool run(struct context *ctx, void *argument) {
  const struct python_cycle *cycle = argument;
  struct summary summary;
  for (int64_t d = 0; d < cycle->dataset_count; d++)
    if (!give_dataset(ctx, &cycle->datasets[d])) return false;
  for (int64_t t = 0; t < cycle->table_count; t++)
    if (!give_table(ctx, &cycle->tables[t])) return false;
  return run_cycle(ctx, &(struct request){cycle->settings}, &summary);
}

bool kairos_python_run_cycle(struct python_cycle *cycle) {
  MPI_Comm comm = take_comm(-1);
  struct context *ctx = comm == MPI_COMM_NULL ? NULL : new_context(comm, cycle->listener);
  if (ctx) ctx->folder = cycle->folder, ctx->units_file = cycle->units_file;
  bool ok = ctx && run_guarded(ctx, run, cycle);
  snprintf(cycle->message, sizeof cycle->message, "%s",
           ctx                        ? ctx->message
           : kairos_python_runs_mpi() ? "there is no memory"
                                      : "MPI has been finalised");
  free_context(ctx);
  return_comm(-1, comm);
  return ok;
}
