/* How an ensemble's sample correlations fall with distance, and the localization that follows from that.
 *
 * For m members from a normal distribution, the factor on a sample covariance that minimises its mean square error is
 *     L = (m - 1 - 1 / E[r²]) / (m - 2),
 * where E[r²] is the mean squared sample correlation at that distance. It is 1 where the correlation is perfect, and 0
 * where it is sampling noise alone, for which E[r²] = 1 / (m - 1). */
#ifndef KAIROS_INSPECT_CORRELOGRAM_H
#define KAIROS_INSPECT_CORRELOGRAM_H

#include <stdint.h>

enum {
  BANDS_PER_OCTAVE = 4,          /* The distances in a band differ by at most a fifth. */
  BANDS = 24 * BANDS_PER_OCTAVE, /* They reach down to a few metres on the globe. */
  FEWEST_CORRELATED = 3          /* Two members always correlate perfectly. */
};

/* It starts as zeros, but for `longest`. */
struct correlogram {
  double longest; /* The distance at which the last band ends. */
  struct band {
    int64_t pairs;
    double distances, squares; /* The sums over the pairs of the distance, and of the squared correlation. */
  } bands[BANDS];
};

/* The distance must be positive and finite. */
int band_of(const struct correlogram *correlogram, double distance);
void add_pair(struct correlogram *correlogram, double distance, double correlation);

/* Twice the distance at which L falls to a half. It is infinite if L never does, and NaN if the pairs or the members
 * are too few to tell. */
double cutoff_of(const struct correlogram *correlogram, int64_t members);

#endif
