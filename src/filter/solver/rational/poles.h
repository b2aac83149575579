/* x^(−1/2) ≈ Σ wⱼ/(x + sⱼ) to rounding level (Hale, Higham and Trefethen, 2008), tabulated for x in [1, 2^(range+1)].
 * That is the spectrum of ρT = I + ρSᵀS, so T^(−1/2) = √ρ·Σ wⱼ(ρT + sⱼI)⁻¹. */
#ifndef KAIROS_POLES_H
#define KAIROS_POLES_H

#include "solver/epilogue.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KAIROS_POLE_RANGES = 40, KAIROS_MAX_POLES = 52 };

/* Beyond a range's count, shifts are 1 and weights 0: further terms add exactly nothing. */
typedef struct {
  int count[KAIROS_POLE_RANGES];
  double shift[KAIROS_POLE_RANGES][KAIROS_MAX_POLES];
  double weight[KAIROS_POLE_RANGES][KAIROS_MAX_POLES];
} kairos_poles;

/* With `gain` the sum is 2/(x^(1/2) + x), which is twice the divided difference of −x^(−1/2) between 1 and x. */
void kairos_poles_fill(kairos_poles *poles, int gain);

/* The same to the rounding level of single precision, which takes about half as many poles. */
void kairos_poles_fill_single(kairos_poles *poles, int gain);

/* The narrowest range that holds [1, bound], for a bound from 1 to KAIROS_CONDITION_LIMIT. */
KAIROS_INLINE int kairos_pole_range(double bound) {
  const int range = ilogb(bound);
  return range < 0 ? 0 : range < KAIROS_POLE_RANGES ? range : KAIROS_POLE_RANGES - 1;
}

#ifdef __cplusplus
}
#endif

#endif
