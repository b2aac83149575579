/* The folder feedback/, with a copy of each IODA and obs_seq file. */
#include "outcomes.h"

void name_feedback(struct context *ctx, struct analysis *analysis, struct names *results) {
  struct names names = analysis->feedback_files = name_feedback_files(ctx, analysis->observation_files);
  if (!names.count) warn(ctx, "Output/Feedback has no effect, as no observations are in CSV, IODA or obs_seq files");
  for (int64_t f = 0; f < names.count; f++)
    if (names.items[f]) add_name(ctx, results, names.items[f]);
}

static const struct outcome *const *gather(struct context *ctx, void *outcomes, int64_t first, int64_t count) {
  gather_outcomes(ctx, outcomes, first, count);
  return ((struct outcomes *)outcomes)->items;
}

bool write_feedback(struct context *ctx, const struct analysis *analysis) {
  const struct table *table = &analysis->table;
  struct outcomes outcomes;
  if (!analysis->feedback_files.count) return true;
  if (!open_outcomes(ctx, analysis, true, &outcomes)) return false;
  struct conversion *conversions = allocate(ctx, table->kind_count, sizeof *conversions);
  double *biases = allocate(ctx, table->kind_count, sizeof *biases);
  for (int32_t k = 0; k < table->kind_count; k++) {
    conversions[k] = table->kinds[k].conversion;
    biases[k] = table->kinds[k].bias;
  }
  for (int64_t f = 0, first = 0, end = 0; f < table->paths.count; f++, first = end) {
    while (end < table->source_count && table->sources[end]->file == f) end++;
    const char *result = analysis->feedback_files.items[f], *path = table->paths.items[f];
    struct feedback feedback = {
        table, &analysis->staging, result, table->sources + first, end - first, gather, &outcomes, outcomes.most,
        path,  conversions,        biases};
    if (result && !write_feedback_file(ctx, &feedback)) return false;
  }
  close_outcomes(&outcomes);
  return true;
}
