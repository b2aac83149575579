/* How each selected observation is made from the sites: it is one of them, or a weighted mean of several. The same
 * recipes serve every column of predictions, the forecast's and the analysis'. */
#ifndef KAIROS_SELECT_RECIPES_H
#define KAIROS_SELECT_RECIPES_H

#include "state/values/scratch.h"

struct recipes {
  int64_t count;
  int32_t *first_sites; /* by selected observation */

  /* By site; NULL unless there are superobservations. */
  int32_t *next_sites; /* in the same superobservation, or -1 */
  double *weights;     /* They add up to 1 in each. */
};

static inline int32_t next_site(const struct recipes *recipes, int32_t site) {
  return recipes->next_sites ? recipes->next_sites[site] : -1;
}

/* Turns rows by site into rows by selected observation. */
struct block follow_recipes(struct context *ctx, const struct recipes *recipes, const struct block *rows,
                            int64_t columns);

#endif
