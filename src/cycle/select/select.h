/* The stage that chooses the observations for the filter: it drops duplicates, removes biases, flags impossible values,
 * thins and averages, and has the filter flag the outliers. */
#ifndef KAIROS_SELECT_SELECT_H
#define KAIROS_SELECT_SELECT_H

#include "filtering/filter.h"
#include "predict/predict.h"
#include "select/recipes.h"

struct selection {
  struct records held; /* all of this rank's observations, with their flags; those that the filter gets come first */

  /* Those first ones. Where a site's `row` is not -1, the analysed state does not give its predictions anew. */
  struct observed observed;
  struct block rows;
  int64_t *piece_starts; /* each piece's first, and then their end */
  struct recipes recipes;
  struct site_metadata metadata; /* It is empty if there are superobservations, which are predicted from the sites. */
  struct block predictors;       /* of the biases, as in `struct predictions` */

  const double *offsets;                /* by kind: the mean of the biases that were removed */
  const struct bias_model *bias_models; /* by group: those that gave the estimated biases */
};

/* Collective. */
bool select_observations(struct context *ctx, const struct description *description, const struct forecast *forecast,
                         const struct sites *sites, const struct predictions *predictions,
                         const struct selection **selection);

/* Frees the sites, unless the superobservations need them again for the analysis' predictions. */
void release_needless_sites(struct sites *sites, const struct selection *selection);

#endif
