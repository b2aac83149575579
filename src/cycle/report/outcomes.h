/* Brings what became of the observations to rank 0, in the order of their IDs and a piece at a time. */
#ifndef KAIROS_OUTCOMES_H
#define KAIROS_OUTCOMES_H

#include "analysis.h"
#include "output/feedback.h"

struct outcomes {
  const struct analysis *analysis;
  int64_t most;                 /* in a piece */
  const struct outcome **items; /* of the last piece */

  size_t size; /* of one */
  int64_t next;
  uint64_t *order; /* of those that this rank holds: the ID, then the index */
  double *figures; /* [figure][site] */
  char *own, *all;
};

/* These are collective. The IDs must ascend from piece to piece. */
bool open_outcomes(struct context *ctx, const struct analysis *analysis, bool with_members, struct outcomes *outcomes);
void gather_outcomes(struct context *ctx, struct outcomes *outcomes, int64_t first, int64_t count);
void close_outcomes(struct outcomes *outcomes);

#endif
