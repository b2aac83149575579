/* Other ensembles of the same variables on the same grids: a static one, or a later forecast. */
#ifndef KAIROS_OTHERS_H
#define KAIROS_OTHERS_H

#include "state/files/ensemble.h"

/* Collective, once the ensemble's grids are divided. Reads the files that SECTION/KEY names, with that section's
 * `Member Dimension` and `Time Index`. The other ensemble's variables are in the order of `variables`; it may have one
 * member. */
bool read_other_ensemble(struct context *ctx, const struct ensemble *ensemble, const struct member_files *files,
                         int64_t count, struct variable *const *variables, struct ensemble *other);

#endif
