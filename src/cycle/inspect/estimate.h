/* The localization cutoffs that suit an ensemble, estimated from samples of its first few variables. Neither call is
 * collective, and neither depends on the ranks. */
#ifndef KAIROS_INSPECT_ESTIMATE_H
#define KAIROS_INSPECT_ESTIMATE_H

#include "inspect/proposal.h"
#include "state/files/inventory.h"

/* `variables` are known to the ensemble, and there is at least one. This always gives a cutoff, if only a guess. */
struct estimate estimate_cutoff(struct context *ctx, struct ensemble *ensemble, struct names variables);

/* The cutoff is in ln p for a pressure, and otherwise in m. Where the members cannot tell, it is `fallback`, which may
 * be NaN. */
struct estimate estimate_vertical_cutoff(struct context *ctx, struct ensemble *ensemble, struct names variables,
                                         enum vertical kind, double fallback);

#endif
