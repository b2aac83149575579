/* The group `observations` of diagnostics.nc, with what became of each observation. */
#ifndef KAIROS_REPORT_OBSERVATION_TABLE_H
#define KAIROS_REPORT_OBSERVATION_TABLE_H

#include "output/product.h"
#include "report/summary.h"

#define TIME_UNITS "seconds since 1970-01-01 00:00:00"

/* Collective. It adds up any `impacts` by type on the way, in the files' order. */
void add_observation_table(struct context *ctx, struct product *product, const struct findings *findings,
                           struct type_impact *impacts);

#endif
