/* Hiding the land in a variable's store. */
#ifndef KAIROS_FORECAST_MASKING_H
#define KAIROS_FORECAST_MASKING_H

#include "describe/describe.h"
#include "state/values/evaluation.h"

/* Collective: evaluates the masks that the settings name, into `masks`, which is indexed by the variables. Variables
 * with the same mask share its store. */
void evaluate_masks(struct context *ctx, const struct description *description, const struct state_values *values,
                    const struct store **masks);

/* Makes the values NaN wherever the mask is 0 or missing. */
void apply_mask(struct context *ctx, const struct store *mask, const struct store *store);

/* Whether a piece of a mask lets a variable with so many levels have a value on one of them, at the piece's cell `i`.
 */
bool is_wet_by_mask(const struct field *mask, int64_t levels, int64_t level, int64_t i);

#endif
