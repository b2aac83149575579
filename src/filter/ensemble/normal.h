/* The standard normal distribution, on any device. */
#ifndef KAIROS_NORMAL_H
#define KAIROS_NORMAL_H

#include <math.h>

#include "core/inline.h"

KAIROS_INLINE double kairos_normal_share(double x) { return 0.5 * erfc(-0.70710678118654752440 * x); }

/* Its inverse. Newton's method on the logarithm, which is concave, rises to the root from any start below it. */
KAIROS_INLINE double kairos_normal_quantile(double share) {
  const double tail = fmax(fmin(share, 1 - share), 1e-300);
  double x = -sqrt(-2 * log(2 * tail));
  for (int step = 0; step < 20; step++) {
    const double below = kairos_normal_share(x);
    const double change = log(tail / below) * below * 2.50662827463100050242 * exp(x * x / 2);
    x += change;
    if (fabs(change) < 1e-9) break;
  }
  return share > 0.5 ? -x : x;
}

#endif
