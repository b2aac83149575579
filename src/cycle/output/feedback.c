/* Names the files in the folder feedback/, and chooses the writer of each. */
#include "output/feedback.h"

#include <string.h>

#include "observations/files.h"
#include "output/feedback/writers.h"

/* DART's filter reads obs_seq.out and writes obs_seq.final. */
static const char *result_name(struct context *ctx, const char *path, const char *name) {
  const char *suffix = strrchr(name, '.');
  if (same_text(suffix, ".out") && is_obs_seq_file(ctx, path))
    return format(ctx, "feedback/%.*s.final", (int)(suffix - name), name);
  return format(ctx, "feedback/%s", name);
}

struct names name_feedback_files(struct context *ctx, struct names observation_files) {
  struct names paths = {0};
  for (int64_t f = 0; f < observation_files.count; f++)
    if (takes_feedback(ctx, observation_files.items[f])) add_name(ctx, &paths, observation_files.items[f]);

  struct names results = {0};
  if (!paths.count) return results;

  struct names names = paths_below_common_folder(ctx, paths);
  int64_t next = 0;
  for (int64_t f = 0; f < observation_files.count; f++) {
    const char *path = observation_files.items[f];
    bool has_result = next < paths.count && paths.items[next] == path;
    add_name(ctx, &results, has_result ? result_name(ctx, path, names.items[next]) : NULL);
    next += has_result;
  }
  return results;
}

bool write_feedback_file(struct context *ctx, const struct feedback *feedback) {
  /* Only an IODA file can be so empty that it has no source. */
  switch (feedback->source_count ? feedback->sources[0]->format : IODA) {
    case CSV: return write_csv_feedback(ctx, feedback);
    case DART: return write_dart_feedback(ctx, feedback);
    case IODA: return write_ioda_feedback(ctx, feedback);
    default: return fail(ctx, "%s takes no feedback", feedback->path);
  }
}
