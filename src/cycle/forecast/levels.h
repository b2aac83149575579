/* The vertical coordinate of the filter's points and dofs, from the members' mean. */
#ifndef KAIROS_FORECAST_LEVELS_H
#define KAIROS_FORECAST_LEVELS_H

#include "describe/describe.h"
#include "state/values/evaluation.h"

/* Of one set of points. Both are NULL if it has no vertical coordinate, and otherwise one is. */
struct point_levels {
  const struct store *by_cell;
  const double *common; /* by layer */
};

/* Collective: for each set of points. */
const struct point_levels *find_point_levels(struct context *ctx, const struct description *description,
                                             const struct state_values *values);

/* Collective: what kairos_set_levels takes. For the gain form it is the mean level of each dof, through all states.
 * Otherwise it is the levels that all columns share, if they do. */
struct numbers find_filter_levels(struct context *ctx, const struct description *description,
                                  const struct state_values *values, const struct point_levels *sets);

/* Which of the gain form's dofs lies nearest to the surface. */
int64_t surface_dof(const struct description *description, struct numbers levels);

#endif
