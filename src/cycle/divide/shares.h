/* Cutting each grid into the ranks' shares, so that all have about as much work. */
#ifndef KAIROS_DIVIDE_SHARES_H
#define KAIROS_DIVIDE_SHARES_H

#include "match/records.h"
#include "state/values/division.h"

/* Estimates, over all ranks. */
struct workload {
  double points;
  double pairs;                    /* of a point and an observation within its horizontal cutoff */
  double mean_nearby, most_nearby; /* the observations within the cutoff of a point */
};

/* Collective: fills in the division's starts. */
struct workload cut_shares(struct context *ctx, const struct description *description, struct records records,
                           const struct division *division);

#endif
