/* The members at their other times: along their own files' time dimension, and in `Ensemble/Other Times`. */
#ifndef KAIROS_FORECAST_H
#define KAIROS_FORECAST_H

#include "state/files/ensemble.h"

struct forecast_time {
  double time;
  const struct ensemble *files; /* the ensemble itself, or one that has only other files */
};

/* They ascend. Neither of these is collective, but all ranks come to the same end. */
struct forecast_times {
  int64_t count;
  struct forecast_time *items;
};

/* Those of one variable. Where several files have a time, the ensemble's own count. */
bool list_forecast_times(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                         struct forecast_times *times);

/* `*storage` becomes NULL if the variable does not change with time. */
bool find_storage_at(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                     struct forecast_time time, struct storage **storage);

#endif
