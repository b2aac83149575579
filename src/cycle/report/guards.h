/* Warnings of a run that is right, but achieves less than was probably meant. */
#ifndef KAIROS_REPORT_GUARDS_H
#define KAIROS_REPORT_GUARDS_H

#include "report/summary.h"

/* Collective. */
void warn_of_outcome(struct context *ctx, const struct findings *findings, const struct summary *summary);

#endif
