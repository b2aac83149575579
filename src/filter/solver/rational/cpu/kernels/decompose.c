/* Takes a group from its observations to the factored tridiagonal systems, by the kernels of its path. */
#include "solver/rational/cpu/kernels/blocked.h"
#include "solver/rational/cpu/kernels/dual.h"
#include "solver/rational/cpu/kernels/gram.h"
#include "solver/rational/cpu/kernels/householder.h"
#include "solver/rational/cpu/kernels/interpolated.h"
#include "solver/rational/cpu/kernels/paths.h"
#include "solver/rational/cpu/kernels/precision.h"
#include "solver/rational/cpu/kernels/shifted.h"

static void reduce_group(workspace *work, const point_group *group) {
  if (work->batch->gram) {
    copy_gram(work);
  } else if (group->path == PATH_DUAL) {
    form_dual_gram(work, group);
  } else {
    form_gram(work, group);
  }
  tridiagonalize(work);
}

static void reduce_point(workspace *work, const point_group *group) {
  if (group->path == PATH_BLOCKED_DUAL) {
    form_blocked_dual_gram(work, group->point[0]);
  } else {
    form_blocked_gram(work, group->point[0]);
  }
  reduce_blocked(work);
}

static void decompose_observed(workspace *work, const point_group *group) {
  flush_underflows(1);
  if (is_blocked(group->path)) {
    reduce_point(work, group);
  } else {
    reduce_group(work, group);
  }
  const vec bound = spectral_bound(work);
  factor_shifted(work, group->path, bound);
  for (int i = 0; i < work->innovations; i++) solve_unshifted(work, work->mean_weights + i * work->pitch);
  work->declined = inaccurate_lanes(work, bound);
  flush_underflows(0);

  for (int lane = 0; lane < group->count && work->declined; lane++) {
    if (work->declined >> lane & 1) decline(work, group->point[lane]);
  }
}

void decompose(workspace *work, const point_group *group) {
  const kairos_batch *batch = work->batch;
  const int observed = group->path != PATH_UNOBSERVED;
  const int interpolates = observed && batch->interpolation;
  work->declined = 0;
  for (int lane = 0; lane < LANES; lane++)
    work->root_inflation[lane] = interpolates ? 1 : batch->inflation[group->point[lane]];
  work->inflation = load_doubles(work->root_inflation);
  for (int lane = 0; lane < LANES; lane++) work->root_inflation[lane] = sqrt(work->root_inflation[lane]);

  if (interpolates) {
#if !IS_SINGLE
    interpolate_weights(work, group);
#endif
  } else if (observed) {
    decompose_observed(work, group);
  }

  if (!batch->signal) return;
  const vec signal = observed ? degrees_of_freedom(work) : splat(0);
  for (int lane = 0; lane < group->count; lane++) batch->signal[group->point[lane]] = signal[lane];
}
