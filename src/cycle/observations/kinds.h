/* Listing the kinds of the source that is being read. */
#ifndef KAIROS_KINDS_H
#define KAIROS_KINDS_H

#include "observations/table.h"

/* Gives the index of the kind that is like this one. If there is none yet, it is added with copies of its strings. */
bool find_kind(struct context *ctx, struct table *table, const struct kind *kind, int32_t *index);

/* Collective: gives all ranks the kinds of all, in the order in which the file first has them, and renumbers the
 * observations' kinds to match. */
bool join_kinds(struct context *ctx, struct table *table);

#endif
