/* Each member's analysis less its forecast: in increments.nc, and in copies of the members' files. */
#ifndef KAIROS_REPORT_INCREMENTS_H
#define KAIROS_REPORT_INCREMENTS_H

#include "report/findings.h"

/* Collective: writes those that the settings ask for. Unless the members are in memory, it overwrites the analysis in
 * the stores, so it comes last. */
bool write_increments(struct context *ctx, const struct findings *findings);

#endif
