/* Lists the members that have failed, for `Least Members`. */
#ifndef KAIROS_FORECAST_FAILURES_H
#define KAIROS_FORECAST_FAILURES_H

#include "forecast/soundness.h"
#include "state/values/evaluation.h"

/* Collective: the members whose files were lost, and those in which a check of this rigor finds a fault. Fails if too
 * few are left. It finds none unless `Least Members` is set, nor once some have been left out. */
bool find_failures(struct context *ctx, const struct description *description, const struct state_values *values,
                   enum rigor rigor, struct failures *failures);

#endif
