/* What every solver does to a state row around the transform, for C, CUDA and Kokkos alike.
 *
 *   1. A row with a masked member, the control too, is counted and left as it is.
 *   2. A row whose members compare equal, and any row of an untouched point, is left as it is.
 *   3. The mean is x₀ + Σ(xⱼ − x₀)/m: forty copies of 280.1 do not average to 280.1.
 *   4. The transformed anomalies (√ρ times the forecast's where no observation is used) are relaxed, added to the
 *      analysis' mean and bounded, by finish_row.h. A rotation is one more transform, which then has the bounds.
 *   5. The control member becomes kairos_bounded(itself + f·w), with w from the second δ.
 */
#ifndef KAIROS_EPILOGUE_H
#define KAIROS_EPILOGUE_H

#include <float.h>
#include <math.h>

#include "core/inline.h"
#include "solver/solver.h"

KAIROS_INLINE double kairos_load(const void *data, int is_float, int64_t index) {
  return is_float ? (double)((const float *)data)[index] : ((const double *)data)[index];
}

KAIROS_INLINE void kairos_store(void *data, int is_float, int64_t index, double value) {
  if (is_float) {
    ((float *)data)[index] = (float)value;
  } else {
    ((double *)data)[index] = value;
  }
}

KAIROS_INLINE int kairos_is_finite(double value) { return fabs(value) <= DBL_MAX; }

KAIROS_INLINE int kairos_is_masked(double value, double missing) {
  return !kairos_is_finite(value) | (value == missing);
}

KAIROS_INLINE int kairos_is_untouched(const kairos_relaxation *relaxation, int32_t used, double inflation) {
  return used == 0 && (!relaxation->inflate_unobserved || (inflation == 1 && relaxation->posterior == 1));
}

KAIROS_INLINE double kairos_bounded(double value, double lower, double upper) {
  return value < lower ? lower : value > upper ? upper : value;
}

#endif
