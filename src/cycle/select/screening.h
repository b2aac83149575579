/* The filter's own verdict on observations, from a filter without points. It alone decides what is an outlier. */
#ifndef KAIROS_SELECT_SCREENING_H
#define KAIROS_SELECT_SCREENING_H

#include "filtering/filter.h"

struct verdicts {
  int32_t *flags;     /* a kairos_flag for each site */
  double *departures; /* from the members' mean prediction */
};

/* Collective. */
bool screen(struct context *ctx, const struct description *description, const struct forecast *forecast,
            const struct observed *observed, struct screening screening, struct verdicts *verdicts);
void release_verdicts(struct verdicts verdicts);

#endif
