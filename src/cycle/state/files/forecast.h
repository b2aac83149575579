/* The members at their other times: along their own files' time dimension, and in `Ensemble/Other Times`. */
#ifndef KAIROS_STATE_FORECAST_H
#define KAIROS_STATE_FORECAST_H

#include "state/files/inventory.h"

struct forecast_time {
  double time;
  const struct ensemble *files; /* The ensemble itself, or a copy of it that has the other files. */
};

/* The times ascend. */
struct forecast_times {
  int64_t count;
  struct forecast_time *items;
};

/* Lists the times of one variable. Where several files have a time, the ensemble's own count. */
bool list_forecast_times(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                         struct forecast_times *times);

/* Finds where each variable that `is_wanted` is stored at one of those times. Both arrays go by the variables' indices.
 * A storage becomes NULL if its variable is not wanted, or does not change with time. */
bool find_storages_at(struct context *ctx, const struct ensemble *ensemble, const bool *is_wanted,
                      struct forecast_time time, struct storage **storages);

#endif
