/* Sums squared correlations in bands of distance, and finds the cutoff that they call for. */
#include "inspect/correlogram.h"

#include <math.h>

/* A band with fewer pairs joins the next one, lest the chance of a few small correlations decide the cutoff. */
enum { FEWEST_PAIRS = 30 };

/* A taper has fallen to about this factor at half its cutoff. */
#define HALFWAY_FACTOR 0.5

int band_of(const struct correlogram *correlogram, double distance) {
  double band = BANDS + floor(BANDS_PER_OCTAVE * log2(distance / correlogram->longest));
  return (int)fmax(0, fmin(band, BANDS - 1));
}

void add_pair(struct correlogram *correlogram, double distance, double correlation) {
  struct band *band = &correlogram->bands[band_of(correlogram, distance)];
  band->pairs++;
  band->distances += distance;
  band->squares += correlation * correlation;
}

static double optimal_localization(struct band band, double members) {
  double mean_square = band.squares / (double)band.pairs;
  return mean_square * (members - 1) > 1 ? (members - 1 - 1 / mean_square) / (members - 2) : 0;
}

double cutoff_of(const struct correlogram *correlogram, int64_t members) {
  if (members < FEWEST_CORRELATED) return NAN;

  double last_distance = 0;
  double last_factor = 1;
  struct band joined = {0};
  for (const struct band *band = correlogram->bands; band < correlogram->bands + BANDS; band++) {
    joined.pairs += band->pairs;
    joined.distances += band->distances;
    joined.squares += band->squares;
    if (joined.pairs < FEWEST_PAIRS) continue;

    double distance = joined.distances / (double)joined.pairs;
    double factor = optimal_localization(joined, (double)members);
    if (factor <= HALFWAY_FACTOR) {
      double beyond_last = (distance - last_distance) * (last_factor - HALFWAY_FACTOR) / (last_factor - factor);
      return 2 * (last_distance + beyond_last);
    }

    last_distance = distance;
    last_factor = factor;
    joined = (struct band){0};
  }
  return last_distance > 0 ? INFINITY : NAN;
}
