/* Estimates the error of a point in single precision. Double precision serves every point that a solver may be given.
 *
 * Rounding changes G by about ε·‖G‖. That changes the transform by as much, and the mean's weights w by ε·‖G‖·‖w‖. A
 * typical state row feels the share 1/√(m−1) of the latter. So in units of the spread the error is about ε times the
 * amplification (1 + ‖G‖)·(1 + ‖w‖/√(m−1)), and that is known once G is tridiagonal.
 *
 * A cheaper test comes first. By the trace it spares most points that would fail anyway. It also excludes those that
 * owe much to the wild observations of single_copy.h, which the estimate does not cover. */
#include "solver/rational/cpu/kernels/precision.h"

/* The largest errors that tests have found are about 10⁻⁷ times the amplification. */
static const double accurate_amplification = 500;
static const double usable_amplification = 50000;

static double greatest_amplification(const workspace *work) {
  return work->batch->precision == KAIROS_SINGLE_IF_USABLE ? usable_amplification : accurate_amplification;
}

static double size_of_wild_observations(const workspace *work, int64_t point) {
  const kairos_batch *batch = work->batch;
  double size = 0;
  for (size_t e = batch->offsets[point]; e < batch->offsets[point + 1]; e++)
    size += batch->weights[e] * work->wild_sizes[batch->columns[e]];
  return size;
}

int is_worth_trying(const workspace *work, int64_t point) {
  if (!IS_SINGLE) return 1;
  const kairos_batch *batch = work->batch;
  const double inflation = fmax(batch->inflation[point], 1);
  const double limit = greatest_amplification(work);

  /* The trace is at most the rank times ‖G‖, and few spectra are even a quarter as flat as that. */
  const int64_t length = row_length(batch, point);
  const int rank = length < work->members ? (int)length : work->members;
  if (inflation * batch->trace[point] > limit * fmax(rank / 4.0, 1)) return 0;
  return !work->wild_sizes || inflation * size_of_wild_observations(work, point) <= limit;
}

unsigned inaccurate_lanes(const workspace *work, vec bound) {
  if (!IS_SINGLE) return 0;
  unsigned accurate = ~0U;
  for (int s = 0; s < work->innovations; s++) {
    const vec *weights = work->mean_weights + s * work->pitch;
    vec squares = {0};
    for (int i = 0; i < work->order; i++) squares = add_product(squares, weights[i], weights[i]);
    const vec amplification = bound * (1 + square_root(squares / (real)(work->members - 1)));
    accurate &= lane_bits((mask)(amplification <= (real)greatest_amplification(work)));
  }
  return ~accurate;
}
