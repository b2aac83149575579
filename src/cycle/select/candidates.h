/* The sites while they are being selected. Each step flags some of them. */
#ifndef KAIROS_SELECT_CANDIDATES_H
#define KAIROS_SELECT_CANDIDATES_H

#include "predict/predict.h"
#include "select/screening.h"

struct candidates {
  const struct description *description;
  const struct forecast *forecast;
  const struct predictions *predictions;
  struct records sites; /* in the order of the predictions' rows */
  double *biases;       /* by kind */
};

/* The members' predictions of one site. `buffer` has room for them. */
const double *predictions_of(const struct candidates *candidates, int64_t site, double *buffer);

/* Collective: tests those sites for outliers that `counts` marks, with these biases by kind. */
bool test_candidates(struct context *ctx, const struct candidates *candidates, const bool *counts, const double *biases,
                     struct verdicts *verdicts);

#endif
