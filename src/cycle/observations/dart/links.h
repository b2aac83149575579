/* DART deletes an observation by linking past it. Other tools write links that are merely broken, and delete none. */
#ifndef KAIROS_DART_LINKS_H
#define KAIROS_DART_LINKS_H

#include "observations/dart/sequence.h"
#include "observations/table.h"

/* The observations before and after one in DART's list. */
struct link_pair {
  int32_t previous, next;
};

/* Collective: if the links form a sound list, flags the observations of the last source that are not on it. There is
 * a pair of links for each of those that this rank has read. */
void flag_deleted(struct context *ctx, struct table *table, const struct link_pair *links, const double ends[ENDS]);

#endif
