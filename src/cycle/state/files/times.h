/* The time at which each member is valid. */
#ifndef KAIROS_TIMES_H
#define KAIROS_TIMES_H

#include "state/files/ensemble.h"

struct valid_time {
  double value; /* NaN if the files do not say */
  bool dated;   /* it is a time as in calendar.h, and not just a count that serves to compare members */
};

/* Of one member of a variable, at an index of its time dimension, if it has one. */
bool find_valid_time(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                     int64_t member, size_t index, struct valid_time *time);

/* At the variable's chosen index. Leaves `*difference` NULL if all members that state a time state the same. */
bool compare_times(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                   struct valid_time *first, const char **difference);

#endif
