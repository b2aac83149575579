/* The filter's test for outliers, for the steps that have to know its verdict beforehand. */
#ifndef KAIROS_INNOVATION_H
#define KAIROS_INNOVATION_H

#include <math.h>
#include "analysis.h"

struct innovation {
  double departure; /* the observed value, less its bias and the mean prediction; NaN without predictions */
  double expected;  /* its standard deviation: the root of the error's variance plus the predictions' */
};

struct outlier_test {
  const struct analysis *analysis;
  int64_t control; /* the member that does not count, or -1 */
  double threshold;
};

struct outlier_test new_outlier_test(struct context *ctx, const struct analysis *analysis);

/* Member m's prediction is predicted[m * stride]. For a type with a Transform, the result is of the logarithms. */
struct innovation innovation_of(const struct outlier_test *test, const struct observation *site,
                                const double *predicted, int64_t stride);

static inline bool is_within(struct innovation innovation, double threshold) {
  return fabs(innovation.departure) <= threshold * innovation.expected;
}

#endif
