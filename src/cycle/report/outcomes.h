/* Brings what became of the observations to rank 0, in the order of their IDs and a batch at a time. */
#ifndef KAIROS_REPORT_OUTCOMES_H
#define KAIROS_REPORT_OUTCOMES_H

#include "output/feedback.h"
#include "report/findings.h"

struct outcomes {
  const struct findings *findings;
  int64_t most;                 /* in a batch */
  const struct outcome **items; /* of the last batch */

  int64_t members; /* whose predictions each outcome has; it may be 0 */
  size_t size;     /* of an outcome */
  uint64_t *order; /* of the observations that this rank holds: the ID in the upper half, and the index in the lower */
  int64_t next;    /* in that order */
  char *own, *all;
};

struct outcomes open_outcomes(struct context *ctx, const struct findings *findings, bool with_members);
/* Collective. The IDs must ascend from batch to batch. */
void gather_outcomes(struct context *ctx, struct outcomes *outcomes, int64_t first, int64_t count);
void close_outcomes(struct outcomes *outcomes);

#endif
