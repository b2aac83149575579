#include "solver/rational/cpu/kernels/dual.h"
#include "solver/rational/cpu/kernels/gram.h"
#include "solver/rational/cpu/kernels/householder.h"
#include "solver/rational/cpu/kernels/interpolated.h"
#include "solver/rational/cpu/kernels/paths.h"
#include "solver/rational/cpu/kernels/reflections.h"
#include "solver/rational/cpu/kernels/shifted.h"

static void decompose_observed(workspace *work, const point_group *group) {
  flush_underflows(1);
  if (work->batch->gram) {
    copy_gram(work);
  } else if (group->path == PATH_DUAL) {
    form_dual_gram(work, group);
  } else {
    form_gram(work, group);
  }
  tridiagonalize(work);
  factor_shifted(work, group->path);
  reflect_forward(work, work->mean_weights, work->innovations);
  for (int i = 0; i < work->innovations; i++) solve_unshifted(work, work->mean_weights + i * work->pitch);
  flush_underflows(0);
}

/* Takes the mean's weights back through the reflections, and on the dual path from the observations to the members. */
static void report_mean_weights(workspace *work, const point_group *group) {
  const int m = work->members;
  for (int i = 0; i < work->innovations; i++) {
    vec *weights = work->scratch;
    if (group->path == PATH_UNOBSERVED) {
      memset(weights, 0, m * sizeof *weights);
    } else {
      memcpy(weights, work->mean_weights + i * work->pitch, work->order * sizeof *weights);
      reflect_back(work, weights, 1);
    }
    if (group->path == PATH_DUAL) {
      const vec *of_observations = weights;
      weights += work->pitch;
      memset(weights, 0, m * sizeof *weights);
      for (int k = 0; k < work->order; k++) {
        const vec factor = of_observations[k] + work->weak_innovations[i * work->pitch + k];
        for (int j = 0; j < m; j++) weights[j] = add_product(weights[j], factor, work->observed[k * work->pitch + j]);
      }
    }
    for (int lane = 0; lane < group->count; lane++) {
      double *out = work->batch->mean_weights + (group->point[lane] * work->innovations + i) * m;
      for (int j = 0; j < m; j++) out[j] = work->weight_scale * weights[j][lane];
    }
  }
}

void decompose(workspace *work, const point_group *group) {
  const kairos_batch *batch = work->batch;
  const int observed = group->path != PATH_UNOBSERVED;
  vec inflation = {0};
  for (int lane = 0; lane < LANES; lane++) inflation[lane] = batch->inflation[group->point[lane]];
  work->root_inflation = square_root(inflation);
  if (observed && batch->interpolation) {
    work->root_inflation = splat(1);
    interpolate_weights(work, group);
  } else if (observed) {
    decompose_observed(work, group);
  }
  if (batch->mean_weights) report_mean_weights(work, group);
  if (!batch->signal) return;
  const vec signal = observed ? degrees_of_freedom(work) : splat(0);
  for (int lane = 0; lane < group->count; lane++) batch->signal[group->point[lane]] = signal[lane];
}
