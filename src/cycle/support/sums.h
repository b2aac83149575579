/* Sums over all ranks whose bits do not depend on the ranks, nor on the order of their terms. */
#ifndef KAIROS_SUPPORT_SUMS_H
#define KAIROS_SUPPORT_SUMS_H

#include "support/context.h"

struct tally;

/* Adds a term to sum number `index`. A term that is not finite makes that sum NaN. */
void add_term(struct tally *tally, int64_t index, double term);

/* Collective: returns `count` sums, each of at most 2^31 terms. `list_terms` calls add_term for this rank's terms. It
 * is called twice, and must give the same terms each time. */
double *sum_terms(struct context *ctx, int64_t count, void (*list_terms)(const void *owner, struct tally *tally),
                  const void *owner);

#endif
