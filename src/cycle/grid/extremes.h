/* The least and the greatest values of a field, in one pass over it. */
#ifndef KAIROS_EXTREMES_H
#define KAIROS_EXTREMES_H

#include "grid/field.h"

/* Of the values that are not masked. Without any, the least is infinity, and the greatest its negative. */
struct extremes {
  double least, greatest;
  int64_t count;
};

/* Collective. Returns the extremes over all ranks, as [level][member]. Unless `mean` is NULL, it is a field of one
 * member on the same cells, which gets the members' mean. */
struct extremes *find_extremes(struct context *ctx, const struct field *field, const struct field *mean);

struct extremes joined_extremes(const struct extremes *parts, int64_t count);

#endif
