/* Names the files in the folder feedback/, and chooses the writer of each. */
#include "output/feedback.h"

#include <string.h>

#include "dataset/netcdf_file.h"
#include "observations/files.h"
#include "output/feedback/writers.h"

/* DART's filter reads obs_seq.out and writes obs_seq.final. */
static const char *result_name(struct context *ctx, const char *path, const char *name) {
  const char *suffix = strrchr(name, '.');
  if (same_text(suffix, ".out") && is_obs_seq_file(ctx, path))
    return format(ctx, "feedback/%.*s.final", (int)(suffix - name), name);
  return format(ctx, "feedback/%s", name);
}

static bool is_csv_file(struct context *ctx, const char *path) {
  return !is_dataset(ctx, path) && !is_obs_seq_file(ctx, path);
}

/* Names the results of the CSV files, or of the others, by their paths below their common folder. Returns how many. */
static int64_t name_results(struct context *ctx, struct names files, bool of_csv, const char **results) {
  struct names paths = {0};
  int64_t *indices = allocate(ctx, files.count, sizeof *indices);
  for (int64_t f = 0; f < files.count; f++) {
    if (is_csv_file(ctx, files.items[f]) != of_csv || !takes_feedback(ctx, files.items[f])) continue;
    indices[paths.count] = f;
    add_name(ctx, &paths, files.items[f]);
  }

  struct names names = paths_below_common_folder(ctx, paths);
  for (int64_t p = 0; p < paths.count; p++) results[indices[p]] = result_name(ctx, paths.items[p], names.items[p]);
  release(indices);
  return paths.count;
}

/* A table that is added from another folder must not move the files that JEDI's and DART's tools look for. */
struct names name_feedback_files(struct context *ctx, struct names observation_files) {
  struct names results = {observation_files.count, allocate(ctx, observation_files.count, sizeof(const char *))};
  int64_t count = name_results(ctx, observation_files, false, results.items);
  count += name_results(ctx, observation_files, true, results.items);
  return count ? results : (struct names){0};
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
