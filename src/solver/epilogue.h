/* What every solver does to a state row around the transform, for C, CUDA and Kokkos alike.
 *
 *   1. A row with a masked member is counted and left as it is, with its control member.
 *   2. A row whose members compare equal, and any row of an untouched point, is left as it is.
 *   3. The mean is x₀ + Σ(xⱼ − x₀)/m: forty copies of 280.1 do not average to 280.1.
 *   4. With f the forecast's anomalies and a the transformed ones (√ρ·f where no observation is used),
 *      bⱼ = KAIROS_RELAXED(aⱼ, fⱼ), and member j becomes kairos_bounded(mean + kairos_anomaly_scale(Σf², Σb²)·bⱼ).
 *   5. The control member, unless it is masked, becomes kairos_bounded(itself + f·w), with w from the second δ.
 */
#ifndef KAIROS_EPILOGUE_H
#define KAIROS_EPILOGUE_H

#include <float.h>
#include <math.h>

#include "solver/solver.h"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define KAIROS_INLINE static inline __host__ __device__
#else
#define KAIROS_INLINE static inline
#endif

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

/* RTPP. A macro, so that it serves SIMD vectors too. */
#define KAIROS_RELAXED(rtpp, analysis, forecast) ((analysis) + (rtpp) * ((forecast) - (analysis)))

/* RTPS and posterior inflation, from the sums of squares of the anomalies; those matter only where rtps is not 0. */
KAIROS_INLINE double kairos_anomaly_scale(const kairos_relaxation *relaxation, double forecast, double analysis) {
  if (relaxation->rtps == 0 || !(analysis > 0) || !kairos_is_finite(forecast)) return relaxation->posterior;
  return relaxation->posterior * (1 + relaxation->rtps * (sqrt(forecast / analysis) - 1));
}

KAIROS_INLINE double kairos_bounded(double value, double lower, double upper) {
  return value < lower ? lower : value > upper ? upper : value;
}

#endif
