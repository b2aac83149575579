/* Draws new members in the place of those that have failed. */
#ifndef KAIROS_REPORT_REDRAWING_H
#define KAIROS_REPORT_REDRAWING_H

#include "report/findings.h"

/* Returns a new store with all the members that the files have. `store` has the sound ones. */
const struct store *redraw_members(struct context *ctx, const struct findings *findings, const struct store *store);

#endif
