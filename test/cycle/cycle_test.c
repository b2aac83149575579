/* The library under the command, as another program calls it: on arrays, again and again, and from two threads. */
#include "cycle.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "config/settings.h"
#include "dataset/given.h"
#include "support/heap.h"
#include "support/unit.h"

enum { MEMBERS = 3, CELLS = 5 };

struct job {
  const char *cutoff;
  int steps;
  int stops_at; /* The step of progress at which it is interrupted, unless that is 0. */
  double state[CELLS][MEMBERS];
  char message[MESSAGE_BYTES];
  MPI_Comm comm;
};

static bool analyze_arrays(struct context *ctx, void *argument) {
  struct job *job = argument;
  static const char *const dimensions[] = {"member", "x"};
  static const char *const variables[] = {"twice"};
  static const int32_t codes[] = {0};
  static const double numbers[] = {1, 6, 2};
  static const struct given_column columns[] = {{"variable", GIVEN_TEXTS, NULL, codes, 1, variables},
                                                {"x", GIVEN_NUMBERS, numbers},
                                                {"value", GIVEN_NUMBERS, numbers + 1},
                                                {"error", GIVEN_NUMBERS, numbers + 2}};
  static const size_t lengths[] = {MEMBERS, CELLS};
  static double x[CELLS] = {0, 1, 2, 3, 4};
  struct given_array *arrays = allocate(ctx, 2, sizeof *arrays);
  arrays[0] = (struct given_array){"u", NC_DOUBLE, 2, dimensions, lengths};
  arrays[0].holding =
      (struct holding){(char *)job->state, .axes = {{.stride = sizeof(double)}, {.stride = sizeof *job->state}}};
  arrays[1] = (struct given_array){"x", NC_DOUBLE, 1, dimensions + 1, lengths + 1};
  arrays[1].holding = (struct holding){(char *)x, .axes = {{.stride = sizeof(double)}}};

  for (int cell = 0; cell < CELLS; cell++)
    for (int m = 0; m < MEMBERS; m++) job->state[cell][m] = m - 1;

  kairos_parameters **settings = new_settings(ctx);
  const char *text =
      format(ctx,
             "Ensemble: {Files: given}\nObservations: {Files: table}\nThreads: 1\nOutput: {Directory: cycle_test_%s}\n"
             "Localization: {Taper: Boxcar, Cutoff: %s}\nDerived: {twice: {Formula: 2 * u}}",
             job->cutoff, job->cutoff);
  struct summary summary;
  return give_dataset(ctx, &(struct given_dataset){"given", 2, arrays}) &&
         give_table(ctx, &(struct given_table){"table", 1, LENGTH(columns), columns}) &&
         library_ok(ctx, kairos_parameters_parse(text, settings)) &&
         run_cycle(ctx, &(struct request){*settings}, &summary);
}

static bool count_step(void *data, const char *phase, int64_t done, int64_t total) {
  struct job *job = data;
  (void)phase;
  (void)done;
  (void)total;
  return ++job->steps != job->stops_at;
}

static bool run(struct job *job) {
  struct context *ctx = new_context(job->comm, (struct listener){job, NULL, count_step});
  job->steps = 0;
  bool ok = run_guarded(ctx, analyze_arrays, job);
  memcpy(job->message, ctx->message, sizeof job->message);
  free_context(ctx);
  return ok;
}

/* The forecast's variance is 1, as is that of the observation of 3, so the gain is a half. */
static double error_of(const struct job *job) {
  double error = 0;
  for (int cell = 0; cell < CELLS; cell++)
    for (int m = 0; m < MEMBERS; m++)
      error += fabs(job->state[cell][m] - (cell <= 2 ? 1.5 + (m - 1) / sqrt(2) : m - 1));
  return error;
}

/* HDF5 1.10 keeps 1.8 kB each time that it opens diagnostics.nc, as a run does to replace earlier results. */
static bool run_afresh(struct job *job) {
  remove("cycle_test_1.5/diagnostics.nc");
  remove("cycle_test_1.5/summary.json");
  return run(job);
}

static void runs_that_end_in_any_way_keep_no_memory(struct context *ctx) {
  enum { ROUNDS = 60, WARMING_ROUNDS = 20, SPARE_BYTES = 4096 };
  struct job good = {"1.5", .comm = ctx->comm};
  struct job bad = {"null", .comm = ctx->comm};
  struct job stopped = good;

  int64_t before = 0;
  for (int round = 0; round < ROUNDS; round++) {
    if (round == WARMING_ROUNDS) before = heap_in_use();
    bool ok = run_afresh(&good);
    CHECK(ok && error_of(&good) < 1e-12, "round %d: error %g; %s", round, error_of(&good), good.message);
    CHECK(!run(&bad) && strstr(bad.message, "Cutoff"), "%s", bad.message);

    stopped.stops_at = 1 + round % good.steps;
    CHECK(!run_afresh(&stopped) && strstr(stopped.message, "interrupted"), "step %d: %s", stopped.stops_at,
          stopped.message);
  }
  CHECK(heap_in_use() - before < SPARE_BYTES, "the runs kept %lld bytes", (long long)(heap_in_use() - before));
}

/* A Kokkos with threads of its own serves only one caller. */
#ifdef KAIROS_SERIAL

static void *run_often(void *job) {
  for (int round = 0; round < 20; round++)
    if (!run(job) || !(error_of(job) < 1e-12)) return job;
  return NULL;
}

static void two_threads_run_cycles_at_once(struct context *ctx) {
  struct job jobs[2] = {{"1.5"}, {"1.2"}};
  pthread_t threads[2];
  for (int t = 0; t < 2; t++) MPI_Comm_dup(ctx->comm, &jobs[t].comm);
  for (int t = 0; t < 2; t++) pthread_create(&threads[t], NULL, run_often, &jobs[t]);

  for (int t = 0; t < 2; t++) {
    void *failed = NULL;
    pthread_join(threads[t], &failed);
    CHECK(!failed, "thread %d: error %g; %s", t, error_of(&jobs[t]), jobs[t].message);
    MPI_Comm_free(&jobs[t].comm);
  }
}

#endif

const struct unit_case unit_cases[] = {UNIT_CASE(runs_that_end_in_any_way_keep_no_memory),
#ifdef KAIROS_SERIAL
                                       UNIT_CASE(two_threads_run_cycles_at_once),
#endif
                                       {0}};
