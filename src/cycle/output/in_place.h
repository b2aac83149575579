/* Writing the analysis into the arrays that the caller's ranks hold. */
#ifndef KAIROS_OUTPUT_IN_PLACE_H
#define KAIROS_OUTPUT_IN_PLACE_H

#include "output/rewriting.h"

/* Collective, for variables that were given in memory. It checks that all can take their analysis before it changes
 * any. It writes and marks those that are split or that several ranks hold, and leaves the others to pass in slabs. */
bool write_in_place(struct context *ctx, int64_t count, const struct written_variable *variables, bool *is_written);

#endif
