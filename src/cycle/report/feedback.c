/* Hands the outcomes of each file's observations to its writer of feedback. */
#include "report/feedback.h"

#include "report/outcomes.h"

static const struct outcome *const *gather(struct context *ctx, void *outcomes, int64_t first, int64_t count) {
  gather_outcomes(ctx, outcomes, first, count);
  return ((struct outcomes *)outcomes)->items;
}

bool write_feedback(struct context *ctx, const struct findings *findings) {
  const struct table *table = findings->table;
  const struct matches *matches = &findings->description->matches;
  if (!findings->files->feedback.count) return true;
  struct conversion *conversions = allocate(ctx, matches->count, sizeof *conversions);
  for (int32_t k = 0; k < matches->count; k++) conversions[k] = matches->items[k].treatment.value;

  struct outcomes outcomes = open_outcomes(ctx, findings, true);
  int64_t end = 0;
  for (int64_t f = 0; f < table->paths.count; f++) {
    int64_t first = end;
    while (end < table->source_count && table->sources[end]->file == f) end++;
    struct feedback feedback = {.table = table,
                                .staging = &findings->files->staging,
                                .result = findings->files->feedback.items[f],
                                .sources = table->sources + first,
                                .source_count = end - first,
                                .gather = gather,
                                .owner = &outcomes,
                                .most = outcomes.most,
                                .path = table->paths.items[f],
                                .conversions = conversions};
    if (feedback.result && !write_feedback_file(ctx, &feedback)) return false;
  }
  close_outcomes(&outcomes);
  return true;
}
