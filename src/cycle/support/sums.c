/* The sums are in fixed point, since whole numbers add up alike in any order. A first pass finds each sum's greatest
 * term, which sets its scale. In the second, each term is split into two whole numbers. */
#include "support/sums.h"

#include <math.h>

#include "support/ranks.h"

enum { HIGH, LOW, PARTS };
#define PART_SCALE 0x1p30 /* so that the sum of 2^31 parts fits 63 bits */

struct tally {
  double *greatest;
  int64_t (*parts)[PARTS]; /* NULL in the first pass */
};

void add_term(struct tally *tally, int64_t index, double term) {
  double *greatest = &tally->greatest[index];
  if (!tally->parts) {
    if (!(fabs(term) <= *greatest)) *greatest = isfinite(term) ? fabs(term) : INFINITY;
    return;
  }
  if (*greatest == 0 || isinf(*greatest)) return;

  double scaled = term / *greatest * PART_SCALE;
  int64_t high = (int64_t)scaled;
  tally->parts[index][HIGH] += high;
  tally->parts[index][LOW] += (int64_t)((scaled - (double)high) * PART_SCALE);
}

double *sum_terms(struct context *ctx, int64_t count, void (*list_terms)(const void *owner, struct tally *tally),
                  const void *owner) {
  double *sums = allocate(ctx, count, sizeof *sums);
  struct tally tally = {.greatest = sums};
  list_terms(owner, &tally);
  greatest_over_ranks(ctx, tally.greatest, count);

  tally.parts = allocate(ctx, count, sizeof *tally.parts);
  list_terms(owner, &tally);
  sum_over_ranks(ctx, *tally.parts, count * PARTS);

  for (int64_t s = 0; s < count; s++)
    sums[s] =
        tally.greatest[s] * (((double)tally.parts[s][HIGH] + (double)tally.parts[s][LOW] / PART_SCALE) / PART_SCALE);
  release(tally.parts);
  return sums;
}
