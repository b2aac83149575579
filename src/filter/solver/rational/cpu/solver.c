/* The Rational solver on the host. This file chooses the kernels, owns the memory, and shares a batch out among the
 * threads in the windows that job.h describes. */
#include <fenv.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/huge_pages.h"
#include "solver/rational/cpu/job.h"
#include "solver/rational/rational.h"

typedef struct {
  char *start;
  size_t capacity;
} buffer;

typedef struct {
  kairos_solver interface;
  const kairos_cpu_kernels *double_kernels;
  const kairos_cpu_kernels *single_kernels;
  kairos_shape shape;
  int is_reserved;

  kairos_poles poles;
  kairos_poles single_poles;
  buffer workspaces; /* A thread's workspace serves each precision in turn. */
  size_t bytes_per_thread;

  buffer copy_memory;
  kairos_single_copy single_copy;
  int copy_is_current;
} cpu_solver;

/* The state that the threads share while they solve a batch. */
typedef struct {
  const cpu_solver *solver;
  kairos_cpu_job job;
  int tries_single;
  _Atomic int64_t claimed; /* Every point below this index has been claimed by some thread. */
  _Atomic int64_t masked_rows;
  _Atomic int has_wild;
} team;

static const kairos_cpu_kernels *const double_kernels_of[] = KAIROS_FOR_EACH_ISA(double_kernels);
static const kairos_cpu_kernels *const single_kernels_of[] = KAIROS_FOR_EACH_ISA(single_kernels);

/* Makes the buffer hold at least `bytes`, without keeping its contents. Returns 0 if memory runs out. A large buffer
 * asks for huge pages, because the kernels' strides would miss the TLB with small ones. */
static int make_room(buffer *memory, size_t bytes) {
  if (memory->start && bytes <= memory->capacity) return 1;

  const size_t alignment = bytes < KAIROS_HUGE_PAGE ? (size_t)KAIROS_CACHE_LINE : (size_t)KAIROS_HUGE_PAGE;
  free(memory->start);
  memory->start = aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  memory->capacity = bytes;
  if (memory->start) kairos_ask_for_huge_pages(memory->start, bytes);
  return memory->start != NULL;
}

static void fill_poles(cpu_solver *solver, int gain) {
  kairos_poles_fill(&solver->poles, gain);
  kairos_poles_fill_single(&solver->single_poles, gain);
}

static const char *reserve(kairos_solver *interface, const kairos_shape *shape) {
  cpu_solver *solver = (cpu_solver *)interface;
  if (shape->gain != solver->shape.gain) fill_poles(solver, shape->gain);
  solver->shape = *shape;
  if (shape->threads < 1) solver->shape.threads = 1;
  solver->is_reserved = 0;
  solver->copy_is_current = 0;

  const size_t double_bytes = solver->double_kernels->workspace_bytes(shape);
  const size_t single_bytes = shape->may_be_single ? solver->single_kernels->workspace_bytes(shape) : 0;
  solver->bytes_per_thread = double_bytes > single_bytes ? double_bytes : single_bytes;
  if (!make_room(&solver->workspaces, solver->bytes_per_thread * solver->shape.threads))
    return "not enough memory for the Rational solver's workspace; use fewer threads or members";

  if (shape->may_be_single) {
    if (!make_room(&solver->copy_memory, kairos_single_copy_bytes(shape)))
      return "not enough memory for the observations in single precision; use more ranks, or set Precision to Double";
    solver->single_copy = kairos_single_copy_in(shape, solver->copy_memory.start);
  }
  solver->is_reserved = 1;
  return NULL;
}

/* Runs a task once for each thread, in the default floating-point environment. The caller's traps and rounding mode
 * must not affect the kernels, and the kernels' exception flags must not reach the caller. */
static void on_each_thread(team *all, void (*task)(team *all, int thread)) {
  const int threads = all->solver->shape.threads;
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(static, 1)
#endif
  for (int thread = 0; thread < threads; thread++) {
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    task(all, thread);
    fesetenv(&environment);
  }
}

/* Rounds one thread's share of the observations to single precision. */
static void copy_share(team *all, int thread) {
  const kairos_shape *shape = all->job.shape;
  const kairos_normalized *observations = &all->job.batch->observations;
  const int64_t first = observations->count * thread / shape->threads;
  const int64_t end = observations->count * (thread + 1) / shape->threads;
  all->has_wild |= kairos_single_copy_fill(all->job.single_copy, shape, observations, first, end);
}

/* Returns the size of the next window when `left` points remain. Windows shrink towards the end of the batch, so that
 * the threads finish together. A window is a whole number of groups, unless the matrices are so large that the points
 * will probably be solved one at a time. */
static int64_t window_size(const team *all, int64_t left) {
  const kairos_shape *shape = all->job.shape;
  const kairos_cpu_kernels *kernels = all->tries_single ? all->solver->single_kernels : all->solver->double_kernels;
  const int is_large = shape->members >= kernels->large_order && shape->longest_row >= kernels->large_order;
  const int64_t group = is_large ? 1 : kernels->lanes;
  const int64_t share = shape->threads == 1 ? left : (left / (2 * group * shape->threads) + 1) * group;
  const int64_t size = share < left ? share : left;

  /* The limit keeps a window's rows in the cache. Single precision has twice as many lanes to fill, so it gets twice as
   * many points. */
  const int most = all->tries_single ? KAIROS_WINDOW : KAIROS_WINDOW / 2;
  return size < most ? size : most;
}

/* Fills the window with the next unclaimed points. Returns 0 if none is left. */
static int claim_window(team *all, kairos_cpu_window *window) {
  const kairos_batch *batch = all->job.batch;
  const int64_t total = batch->points;
  int64_t first = atomic_load(&all->claimed);
  do {
    window->count = (int)window_size(all, total - first);
  } while (window->count > 0 && !atomic_compare_exchange_weak(&all->claimed, &first, first + window->count));

  for (int i = 0; i < window->count; i++) window->points[i] = first + i;
  return window->count > 0;
}

static void analyze_windows(team *all, int thread) {
  const cpu_solver *solver = all->solver;
  char *workspace = solver->workspaces.start + thread * solver->bytes_per_thread;
  kairos_cpu_window window = {.formed = -1};
  while (claim_window(all, &window)) {
    if (all->tries_single) solver->single_kernels->analyze(&all->job, &window, workspace);
    if (window.count > 0) solver->double_kernels->analyze(&all->job, &window, workspace);
  }
  all->masked_rows += window.masked_rows;
}

static const char *solve(kairos_solver *interface, const kairos_batch *batch, kairos_outcome *outcome) {
  cpu_solver *solver = (cpu_solver *)interface;
  *outcome = (kairos_outcome){.masked_rows = 0, .failed_point = -1};
  if (!solver->is_reserved) return "the Rational solver has no workspace; reserve it first";

  /* A Gram matrix that the batch gives is decomposed only once, so single precision would save nothing there. */
  const int tries_single = batch->precision != KAIROS_DOUBLE_ONLY && !batch->gram;
  if (tries_single && !solver->shape.may_be_single) return "the Rational solver was not reserved for single precision";
  team all = {.solver = solver,
              .job = {&solver->shape, batch, &solver->poles, &solver->single_poles, &solver->single_copy},
              .tries_single = tries_single};

  if (!batch->same_observations) solver->copy_is_current = 0;
  if (tries_single && !solver->copy_is_current) {
    on_each_thread(&all, copy_share);
    solver->single_copy.has_wild = all.has_wild;
    solver->copy_is_current = 1;
  }
  on_each_thread(&all, analyze_windows);
  outcome->masked_rows = all.masked_rows;
  return NULL;
}

static void destroy(kairos_solver *interface) {
  cpu_solver *solver = (cpu_solver *)interface;
  if (!solver) return;
  free(solver->workspaces.start);
  free(solver->copy_memory.start);
  free(solver);
}

kairos_solver *kairos_rational_cpu(kairos_isa isa) {
  cpu_solver *solver = calloc(1, sizeof *solver);
  if (!solver) return NULL;
  const kairos_isa best = kairos_best_isa();
  solver->interface = (kairos_solver){reserve, solve, destroy, KAIROS_ERROR_MEMORY, .finds_mean_weights = 1};
  solver->double_kernels = double_kernels_of[isa < best ? isa : best];
  solver->single_kernels = single_kernels_of[isa < best ? isa : best];
  fill_poles(solver, 0);
  return &solver->interface;
}
