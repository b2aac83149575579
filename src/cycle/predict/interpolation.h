/* The observation operator: each member's value at each site, interpolated within each column around it and then
 * between the columns. */
#ifndef KAIROS_PREDICT_INTERPOLATION_H
#define KAIROS_PREDICT_INTERPOLATION_H

#include "divide/sites.h"
#include "state/values/evaluation.h"

struct prediction_order {
  const struct description *description;
  const struct sites *sites;
  const struct state_values *values;
  const struct store *const *statics;      /* by variable; NULL unless they are among the augmented members */
  const struct augmentation *augmentation; /* It may have no augmented members. */

  const double *weights;    /* by site; one with 0 is passed over */
  const struct block *rows; /* [site][column]; each gets its predictions times its weight added */
  int8_t *flags;            /* A site outside the grid gets its flag, unless this is NULL. */
};

/* Collective. */
void interpolate_sites(struct context *ctx, const struct prediction_order *order);

/* Calls `visit` with each quantity that the predictions draw on. */
void for_observed_quantities(struct context *ctx, const struct description *description,
                             void (*visit)(struct context *ctx, void *owner, const struct quantity *quantity),
                             void *owner);

#endif
