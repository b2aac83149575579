/* Thinning keeps the observation nearest the centre of each cell. A superobservation is the mean of all in the cell,
 * weighted by their inverse variances, and takes the place of the first. */
#ifndef KAIROS_SELECT_THINNING_H
#define KAIROS_SELECT_THINNING_H

#include "select/candidates.h"
#include "select/recipes.h"

/* Collective: flags the sites that are thinned or merged, and fills in the recipes' arrays by site. */
bool reduce_sites(struct context *ctx, const struct candidates *candidates, struct recipes *recipes);

#endif
