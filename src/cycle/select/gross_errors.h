/* Refuses a type most of whose values lie far from what the members allow. Their units are then probably wrong. */
#ifndef KAIROS_SELECT_GROSS_ERRORS_H
#define KAIROS_SELECT_GROSS_ERRORS_H

#include "select/screening.h"

/* Collective. The first of the `held` records are the `observed` sites, which have the filter's flags. */
bool check_gross_errors(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        const struct observed *observed, struct records held);

#endif
