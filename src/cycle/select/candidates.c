/* What the steps of the selection ask about the sites. */
#include "select/candidates.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/random.h"

const double *predictions_of(const struct candidates *candidates, int64_t site, double *buffer) {
  int64_t size = sizeof *buffer;
  return view_block(&candidates->predictions->rows, site * candidates->predictions->columns * size,
                    candidates->description->ensemble->members * size, buffer);
}

bool test_candidates(struct context *ctx, const struct candidates *candidates, const bool *counts,
                     struct verdicts *verdicts) {
  const struct predictions *predictions = candidates->predictions;
  struct observed observed = {candidates->sites, counts, &predictions->rows, predictions->columns};
  struct screening screening = {candidates->description->config->outlier_threshold, .tests_monitored = true};
  return screen(ctx, candidates->description, candidates->forecast, &observed, screening, verdicts);
}

double digest_of_columns(const struct candidates *candidates, int64_t site, const bool *columns) {
  if (!columns) return 0;
  const double *numbers = metadata_of_site(candidates->metadata, site);
  uint64_t digest = 0;
  for (int64_t c = 0; c < candidates->metadata.columns; c++) {
    if (!columns[c]) continue;
    /* Numbers agree if they do in single precision, as some formats keep them. Equal ones must have equal bits. */
    float number = isnan(numbers[c]) ? -INFINITY : (float)numbers[c] + 0.0F;
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    digest = scramble(digest ^ bits);
  }
  return (double)(digest >> (64 - DBL_MANT_DIG));
}
