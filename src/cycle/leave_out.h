/* The stage that takes failed members out of the run, so that all later stages see a smaller, sound ensemble. */
#ifndef KAIROS_LEAVE_OUT_H
#define KAIROS_LEAVE_OUT_H

#include "divide/sites.h"

/* Shrinks the members' ensemble, and the predictions that the observations bring. `*description` becomes a new one. */
bool leave_out_members(struct context *ctx, struct failures failures, struct members *members, struct table *table,
                       struct sites *sites, const struct description **description);

#endif
