/* diagnostics.nc and increments.nc, which the manual describes. Both calls are collective. */
#ifndef KAIROS_REPORT_DIAGNOSTICS_H
#define KAIROS_REPORT_DIAGNOSTICS_H

#include "report/summary.h"

/* It also fills in the summary's impacts. `with_ranks` adds a map of the rank that held each point. */
bool write_diagnostics(struct context *ctx, const struct findings *findings, const struct summary *summary, bool with_ranks);

/* It turns the analysis in the stores into its increments, so it comes last. */
bool write_increments(struct context *ctx, const struct findings *findings);

#endif
