/* The sums are in fixed point, since whole numbers add up alike in any order. */
#include "state/values/means.h"

#include <float.h>
#include <math.h>

#include "support/ranks.h"

enum { FRACTION_BITS = 30 }; /* so that the sum over the largest grid fits 63 bits */

static double greatest_magnitude(struct context *ctx, const struct store *store) {
  double greatest = sqrt(DBL_MIN);
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field field = open_piece(ctx, store, piece);
    for (int64_t i = 0; i < field_size(&field); i++) greatest = fmax(greatest, fabs(field_value(&field, i)));
    close_piece(store, &field);
  }
  greatest_over_ranks(ctx, &greatest, 1);
  return greatest;
}

double *average_levels(struct context *ctx, const struct store *store) {
  double greatest = greatest_magnitude(ctx, store);
  double scale = isfinite(greatest) ? ldexp(1, FRACTION_BITS - ilogb(greatest)) : NAN;
  struct tally {
    int64_t sum, count;
  } *tallies = allocate(ctx, store->levels, sizeof *tallies);
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field field = open_piece(ctx, store, piece);
    for (int64_t i = 0; i < field_size(&field); i++) {
      double value = field_value(&field, i) * scale;
      if (isnan(value)) continue;
      tallies[i / field.count].sum += llround(value);
      tallies[i / field.count].count++;
    }
    close_piece(store, &field);
  }
  sum_over_ranks(ctx, (int64_t *)tallies, 2 * store->levels);

  double *means = allocate(ctx, store->levels, sizeof *means);
  for (int64_t k = 0; k < store->levels; k++)
    means[k] = tallies[k].count ? (double)tallies[k].sum / (double)tallies[k].count / scale : NAN;
  release(tallies);
  return means;
}
