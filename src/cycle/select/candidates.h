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
  struct site_metadata metadata;
};

/* The members' predictions of one site. `buffer` has room for them. */
const double *predictions_of(const struct candidates *candidates, int64_t site, double *buffer);

/* Collective: tests those sites for outliers that `counts` marks. */
bool test_candidates(struct context *ctx, const struct candidates *candidates, const bool *counts,
                     struct verdicts *verdicts);

/* A whole number that tells sites apart by what they hold in the marked `columns`. It is 0 if those are NULL. */
double digest_of_columns(const struct candidates *candidates, int64_t site, const bool *columns);

#endif
