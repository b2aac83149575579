/* Other ensembles of the same variables on the same grids: a static one, or a later forecast. */
#ifndef KAIROS_OTHERS_H
#define KAIROS_OTHERS_H

#include "state/files/ensemble.h"
#include "state/values/store.h"

/* Describes `variables` in other files, in the same order, and checks that they fit. There may be a single member. */
bool open_other_ensemble(struct context *ctx, const struct ensemble *ensemble, const struct member_files *files,
                         int64_t count, struct variable *const *variables, const struct ensemble **other);

/* Collective: gives a store for each of those variables, on the grid that it has in the ensemble itself. */
bool read_other_ensemble(struct context *ctx, const struct ensemble *other, const struct division *division,
                         struct variable *const *variables, const struct store ***stores);

#endif
