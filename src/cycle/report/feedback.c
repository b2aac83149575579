/* The folder feedback/, with a copy of each IODA and obs_seq file. */
#include <string.h>

#include "dataset/netcdf_file.h"
#include "observations/files.h"
#include "outcomes.h"
#include "output/copies.h"

void name_feedback(struct context *ctx, struct analysis *analysis, struct names *results) {
  struct names all = analysis->observation_files, paths = {0};
  for (int64_t f = 0; f < all.count; f++)
    if (takes_feedback(ctx, all.items[f])) add_name(ctx, &paths, all.items[f]);
  if (!paths.count) {
    warn(ctx, "Output/Feedback has no effect, as no observations are in IODA or obs_seq files");
    return;
  }
  struct names names = paths_below_common_folder(ctx, paths);
  for (int64_t f = 0, n = 0; f < all.count; f++) {
    const char *name =
        n < paths.count && paths.items[n] == all.items[f] ? format(ctx, "feedback/%s", names.items[n++]) : NULL;
    const char *suffix = name ? strrchr(name, '.') : NULL;
    if (suffix && same_text(suffix, ".out") && !is_dataset(ctx, all.items[f]))
      name = format(ctx, "%.*s.final", (int)(suffix - name), name);
    add_name(ctx, &analysis->feedback_files, name);
    if (name) add_name(ctx, results, name);
  }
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
  for (int64_t f = 0, first = 0, end = 0; f < table->paths.count; f++, first = end) {
    while (end < table->source_count && table->sources[end]->file == f) end++;
    const char *result = analysis->feedback_files.items[f], *path = table->paths.items[f];
    struct feedback feedback = {table,  &analysis->staging, result,       table->sources + first, end - first,
                                gather, &outcomes,          outcomes.most};
    if (!result) continue;
    bool ok = end > first && table->sources[first]->format == DART
                  ? write_dart_feedback(ctx, &feedback)
                  : agree(ctx, ctx->rank != 0 || copy_to_stage(ctx, &analysis->staging, path, result)) &&
                        (end == first || write_ioda_feedback(ctx, &feedback));
    if (!ok) return false;
  }
  close_outcomes(&outcomes);
  return true;
}
