/* Where each site lies in the vertical, by the members' mean in the columns around it. */
#ifndef KAIROS_PREDICT_SITE_LEVELS_H
#define KAIROS_PREDICT_SITE_LEVELS_H

#include "divide/sites.h"
#include "state/values/evaluation.h"

/* Collective: fills in each site's level on the localization's coordinate. It flags a site that needs one in vain, and
 * a station whose elevation is too far from the model's ground. */
void find_site_levels(struct context *ctx, const struct description *description, const struct state_values *values,
                      const struct sites *sites, double *levels, int8_t *flags);

#endif
