/* What the steps of the selection ask about the sites. */
#include "select/candidates.h"

const double *predictions_of(const struct candidates *candidates, int64_t site, double *buffer) {
  int64_t size = sizeof *buffer;
  return view_block(&candidates->predictions->rows, site * candidates->predictions->columns * size,
                    candidates->description->ensemble->members * size, buffer);
}

bool test_candidates(struct context *ctx, const struct candidates *candidates, const bool *counts, const double *biases,
                     struct verdicts *verdicts) {
  const struct predictions *predictions = candidates->predictions;
  struct observed observed = {candidates->sites, counts, biases, &predictions->rows, predictions->columns};
  struct screening screening = {candidates->description->config->outlier_threshold, .tests_monitored = true};
  return screen(ctx, candidates->description, candidates->forecast, &observed, screening, verdicts);
}
