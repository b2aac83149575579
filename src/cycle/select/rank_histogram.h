/* Each observation's rank among the members' predictions, from which a rank histogram is drawn. */
#ifndef KAIROS_SELECT_RANK_HISTOGRAM_H
#define KAIROS_SELECT_RANK_HISTOGRAM_H

#include "filtering/filter.h"

/* Sets each site's rank: how many members lie below its value, once they too are given its error. */
void rank_observations(struct context *ctx, const struct description *description, const struct observed *observed);

#endif
