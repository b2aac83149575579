/* diagnostics.nc, which the manual describes. */
#ifndef KAIROS_REPORT_DIAGNOSTICS_H
#define KAIROS_REPORT_DIAGNOSTICS_H

#include "report/summary.h"

/* Collective. It also fills in the summary's impacts. `with_ranks` adds a map of the rank that held each point. */
bool write_diagnostics(struct context *ctx, const struct findings *findings, const struct summary *summary,
                       bool with_ranks);

#endif
