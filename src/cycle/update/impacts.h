/* The observations' impacts on the square error of a later forecast's mean. */
#ifndef KAIROS_UPDATE_IMPACTS_H
#define KAIROS_UPDATE_IMPACTS_H

#include "filtering/filter.h"

/* The stores are by analysed variable. */
struct impact_inputs {
  const struct store **forecast;    /* the members' forecasts from this analysis */
  const struct store **sensitivity; /* the weighted sum of their mean's error and that of the reference forecast */
};

/* Both are collective. The second adds what one piece contributes to each site's impact. */
bool read_impact_inputs(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        struct impact_inputs *inputs);
bool add_impacts(struct context *ctx, const struct impact_inputs *inputs, const struct filter *filter, int64_t piece,
                 const int64_t *first_points, double *impacts);

#endif
