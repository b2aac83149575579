/* Checks the counts that an obs_seq file claims, before any memory is taken for them. */
#include "observations/dart/sequence.h"

#include <math.h>

#include "observations/table.h"

int32_t link_number(double link) { return (int32_t)fmax(-1, fmin(link, MAX_OBSERVATIONS)); }

bool check_count(struct context *ctx, double count, double limit, const char *things) {
  return (count >= 0 && count <= limit) ||
         fail(ctx, "the file claims %.0f %s; the limit is %.0f", count, things, limit);
}

bool set_counts(struct context *ctx, struct obs_seq *sequence, const double counts[HEADER_COUNTS]) {
  if (!check_count(ctx, counts[NUM_COPIES], MAX_COPIES, "copies")) return false;
  if (!check_count(ctx, counts[NUM_QC], MAX_COPIES, "QC values")) return false;
  if (!check_count(ctx, counts[NUM_OBS], MAX_OBSERVATIONS, "observations")) return false;

  sequence->count = (int64_t)counts[NUM_OBS];
  sequence->record.values = allocate(ctx, (int64_t)(counts[NUM_COPIES] + counts[NUM_QC]), sizeof(double));
  return true;
}

bool expect_external(struct context *ctx, struct obs_seq_record *record, double count) {
  if (!check_count(ctx, count, MAX_PREDICTIONS, "values of external_FO")) return false;
  release(record->external);
  record->external_count = (int64_t)count;
  record->external = allocate(ctx, record->external_count, sizeof(double));
  return true;
}
