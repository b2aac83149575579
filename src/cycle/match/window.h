/* The window of time around the analysis. */
#ifndef KAIROS_MATCH_WINDOW_H
#define KAIROS_MATCH_WINDOW_H

#include "match/records.h"

/* Collective: flags the observations outside the window. Without one, it refuses observations that cannot be meant. */
bool apply_window(struct context *ctx, const struct description *description, const struct table *table,
                  struct records records);

#endif
