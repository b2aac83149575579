/* Writing the analysed members. Each of the ensemble's files is copied and its analysed values are replaced, so all
 * else stays as the model left it. */
#ifndef KAIROS_OUTPUT_MEMBERS_H
#define KAIROS_OUTPUT_MEMBERS_H

#include "output/rewriting.h"
#include "output/staging.h"
#include "state/files/ensemble.h"

/* Collective. The ensemble's files are the first of the staging's results. Without a staging, the ensemble was given in
 * memory, and is changed there. */
bool write_members(struct context *ctx, const struct ensemble *ensemble, const struct staging *staging, int64_t count,
                   const struct written_variable *variables);

#endif
