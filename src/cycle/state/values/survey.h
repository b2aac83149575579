/* The statistics of an ensemble's field, which one pass over it gives. */
#ifndef KAIROS_SURVEY_OF_VALUES_H
#define KAIROS_SURVEY_OF_VALUES_H

#include "state/values/store.h"

/* Of the values that are not masked. Without any, the least is infinity, and the greatest its negative. */
struct extremes {
  double least, greatest;
  int64_t count;
};

struct survey {
  struct extremes *extremes;  /* [level][member], over all ranks */
  const struct store *mean;   /* NaN wherever any member is masked */
  const struct store *spread; /* the standard deviation; NULL unless it is wanted */
};

/* Collective. The mean and the spread leave out the member `control`, unless that is -1. */
struct survey survey_store(struct context *ctx, const struct store *store, int64_t control, bool wants_spread);

struct extremes joined_extremes(const struct extremes *parts, int64_t count);

#endif
