/* Threads claim windows of consecutive points. Each point takes its cheapest path, and a window's points are grouped
 * with others of the same path and a similar size. */
#include "solver/rational/cpu/kernels/paths.h"
#include "solver/rational/cpu/kernels/sites.h"

enum { PATHS = PATH_DENSE + 1, TYPICAL_POLES = 12 };

/* Costs are in multiply-adds of a matrix product; reflections and solves weigh more, as they store more. */
static double reduction_cost(double order) { return 0.9 * order * order * order; }
static double row_cost(double order) { return order * (2.6 * order + 6 * TYPICAL_POLES); }

static solution_path choose_path(const workspace *work, int64_t point) {
  const kairos_batch *batch = work->batch;
  if (batch->used[point] == 0 || batch->gram || row_length(batch, point) == 0) return PATH_UNOBSERVED;
  const double m = work->members, n = (double)row_length(batch, point), dofs = (double)work->dofs;
  const double gram = n * m * m / 2 + reduction_cost(m);
  const double primal = gram + dofs * row_cost(m);
  const double dense = gram + m * m * (1.4 * m + 3 * TYPICAL_POLES + dofs + LANES);
  const double dual = n * m * (0.6 * n + 2.2 * dofs) + reduction_cost(n) + dofs * row_cost(n);
  if (n < m && dual < primal && dual < dense) return PATH_DUAL;
  return dense < primal ? PATH_DENSE : PATH_PRIMAL;
}

static void sort_by_row_length(const kairos_batch *batch, int64_t *points, int count) {
  int64_t keys[WINDOW];
  for (int i = 0; i < count; i++) {
    const int64_t point = points[i], key = row_length(batch, point);
    int place = i;
    for (; place > 0 && keys[place - 1] > key; place--)
      keys[place] = keys[place - 1], points[place] = points[place - 1];
    keys[place] = key, points[place] = point;
  }
}

/* Returns the number of groups. */
static int form_groups(solution_path path, const int64_t *points, int count, point_group *groups) {
  for (int first = 0; first < count; first += LANES, groups++) {
    groups->path = path, groups->sums = NULL, groups->count = smaller(LANES, count - first);
    for (int lane = 0; lane < LANES; lane++) groups->point[lane] = points[smaller(first + lane, count - 1)];
  }
  return vectors_for(count);
}

static void analyze_groups(workspace *work, const point_group *groups, int count) {
  int by_lanes = 0;
  while (by_lanes < count && groups[by_lanes].path != PATH_DENSE) by_lanes++;
  analyze_by_lanes(work, groups, by_lanes);
  for (int g = by_lanes; g < count; g++) analyze_densely(work, &groups[g]);
}

/* Points are listed by their path, and apart from those if they are summed by sites. */
static void analyze_window(workspace *work, int64_t first, int count) {
  int64_t points[2][PATHS][WINDOW] = {{{0}}};
  int counts[2][PATHS] = {{0}};
  for (int64_t point = first; point < first + count; point++) {
    const solution_path path = choose_path(work, point);
    const int by_sites = path >= PATH_PRIMAL && sums_by_sites(work, point);
    points[by_sites][path][counts[by_sites][path]++] = point;
  }
  sort_by_row_length(work->batch, points[0][PATH_DUAL], counts[0][PATH_DUAL]);
  for (int by_sites = 0; by_sites < 2; by_sites++) {
    point_group groups[WINDOW / LANES + PATHS];
    int total = 0;
    for (solution_path path = 0; path <= PATH_DENSE; path++) {
      total += form_groups(path, points[by_sites][path], counts[by_sites][path], groups + total);
    }
    for (int done = 0, ready; done < total; done += ready) {
      ready = by_sites ? sum_sites(work, groups + done, total - done) : total;
      analyze_groups(work, groups + done, ready);
    }
  }
}

/* `first` and `count` are of the interpolation's list. */
static void interpolate_window(workspace *work, int64_t first, int count) {
  const kairos_batch *batch = work->batch;
  const solution_path path = work->dofs < 4 * LANES ? PATH_INTERPOLATED : PATH_DENSE;
  int64_t points[2][WINDOW] = {{0}}, listed[WINDOW] = {0};
  int counts[2] = {0};
  for (int64_t i = first; i < first + count; i++) {
    const int64_t point = batch->interpolation->points[i] - batch->interpolation->first;
    if (point < 0 || point >= batch->points) continue;
    const int observed = batch->used[point] > 0;
    if (observed) listed[counts[1]] = i;
    points[observed][counts[observed]++] = point;
  }
  point_group groups[WINDOW / LANES + 1] = {{0}};
  const int unobserved = form_groups(PATH_UNOBSERVED, points[0], counts[0], groups);
  const int total = unobserved + form_groups(path, points[1], counts[1], groups + unobserved);
  for (int i = 0; i < counts[1]; i++) groups[unobserved + i / LANES].listed[i % LANES] = listed[i];
  analyze_groups(work, groups, total);
}

/* With a ready Gram matrix. Returns what analyze_globally last did. */
static int64_t analyze_runs(workspace *work, int64_t first, int count, int64_t formed) {
  for (int run; count > 0; first += run, count -= run) {
    for (run = 1; run < count && share_transform(work->batch, first, first + run);) run++;
    if (work->batch->used[first] > 0) {
      formed = analyze_globally(work, first, run, formed);
    } else {
      analyze_window(work, first, run);
    }
  }
  return formed;
}

/* Windows shrink towards the end of the batch, so that the threads finish together. Returns the window's size. */
static int claim_window(kairos_cpu_job *job, int64_t *first) {
  int64_t size = 0;
  *first = atomic_load(&job->claimed);
  do {
    const int64_t left = (job->batch->interpolation ? job->batch->interpolation->count : job->batch->points) - *first;
    const int64_t share = job->threads == 1 ? WINDOW : (left / (2 * job->threads * LANES) + 1) * LANES;
    size = share < WINDOW ? share : WINDOW;
    if (size > left) size = left;
  } while (size > 0 && !atomic_compare_exchange_weak(&job->claimed, first, *first + size));
  return (int)size;
}

static int64_t work_through(kairos_cpu_job *job, void *memory) {
  workspace work = {.batch = job->batch, .poles = job->poles};
  lay_out_workspace(&work, job->shape, memory);
  if (job->batch->interpolation) work.weight_scale = 1;
  for (int f = 0; f < job->batch->field_count; f++) work.dofs += job->batch->fields[f].dofs;
  int64_t first = 0, formed = -1;
  for (int count; (count = claim_window(job, &first)) > 0;) {
    if (job->batch->gram) {
      formed = analyze_runs(&work, first, count, formed);
    } else if (job->batch->interpolation) {
      interpolate_window(&work, first, count);
    } else {
      analyze_window(&work, first, count);
    }
  }
  return work.masked_rows;
}

static size_t workspace_bytes(const kairos_shape *shape) {
  workspace work;
  return lay_out_workspace(&work, shape, NULL);
}

const kairos_cpu_kernels ISA_NAME(kernels) = {workspace_bytes, work_through};
