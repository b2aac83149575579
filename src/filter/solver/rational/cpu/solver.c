/* The Rational solver on the host: the choice of instruction set, the workspace and the threads. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <fenv.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "solver/rational/cpu/job.h"
#include "solver/rational/rational.h"

typedef struct {
  kairos_solver interface;
  const kairos_cpu_kernels *kernels;
  kairos_poles poles;
  kairos_shape shape;
  char *memory;
  size_t capacity, bytes_per_thread;
} cpu_solver;

static const kairos_cpu_kernels *const kernels_of[] = KAIROS_FOR_EACH_ISA(kernels);

/* A large one is walked in strides that would miss the TLB with small pages. */
static char *allocate_workspace(size_t bytes) {
  const size_t huge_page = 2 << 20, alignment = bytes < huge_page ? KAIROS_CACHE_LINE : huge_page;
  char *memory = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
#ifdef MADV_HUGEPAGE
  if (memory && bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

static const char *reserve(kairos_solver *interface, const kairos_shape *shape) {
  cpu_solver *solver = (cpu_solver *)interface;
  if (shape->gain != solver->shape.gain) kairos_poles_fill(&solver->poles, shape->gain);
  solver->shape = *shape;
  if (shape->threads < 1) solver->shape.threads = 1;
  solver->bytes_per_thread = solver->kernels->workspace_bytes(shape);
  const size_t bytes = solver->bytes_per_thread * solver->shape.threads;
  if (bytes <= solver->capacity) return NULL;
  free(solver->memory);
  solver->memory = allocate_workspace(bytes);
  solver->capacity = solver->memory ? bytes : 0;
  return solver->memory ? NULL : "not enough memory for the Rational solver's workspace; use fewer threads or members";
}

/* The caller's traps and rounding mode must not reach the kernels, nor the kernels' exception flags the caller. */
static int64_t work_as_thread(const cpu_solver *solver, kairos_cpu_job *job, int thread) {
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  const int64_t masked_rows = solver->kernels->work(job, solver->memory + thread * solver->bytes_per_thread);
  fesetenv(&environment);
  return masked_rows;
}

static const char *solve(kairos_solver *interface, const kairos_batch *batch, kairos_outcome *outcome) {
  const cpu_solver *solver = (const cpu_solver *)interface;
  *outcome = (kairos_outcome){.masked_rows = 0, .failed_point = -1};
  if (!solver->memory) return "the Rational solver has no workspace; reserve it first";
  const int threads = solver->shape.threads;
  kairos_cpu_job job = {.shape = &solver->shape, .batch = batch, .poles = &solver->poles, .threads = threads};
  int64_t masked_rows = 0;
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(static, 1) reduction(+ : masked_rows)
#endif
  for (int thread = 0; thread < threads; thread++) masked_rows += work_as_thread(solver, &job, thread);
  outcome->masked_rows = masked_rows;
  return NULL;
}

static void destroy(kairos_solver *interface) {
  if (interface) free(((cpu_solver *)interface)->memory);
  free(interface);
}

kairos_solver *kairos_rational_cpu(kairos_isa isa) {
  cpu_solver *solver = calloc(1, sizeof *solver);
  if (!solver) return NULL;
  const kairos_isa best = kairos_best_isa();
  solver->interface = (kairos_solver){reserve, solve, destroy, KAIROS_ERROR_MEMORY, .finds_mean_weights = 1};
  solver->kernels = kernels_of[isa < best ? isa : best];
  kairos_poles_fill(&solver->poles, 0);
  return &solver->interface;
}
