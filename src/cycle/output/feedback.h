/* Copies of files of observations, with what became of each, for JEDI's and DART's own tools. */
#ifndef KAIROS_FEEDBACK_H
#define KAIROS_FEEDBACK_H

#include "observations/table.h"
#include "output/staging.h"

enum { FIGURES = KAIROS_ANALYSIS_SPREAD + 1 };

/* In the units of the predictions, with NaN for what is not known. */
struct outcome {
  struct observation observation;
  double figures[FIGURES]; /* by kairos_observation_diagnostic */
  double impact;
  double predictions[]; /* where they are wanted: the forecast's, then the analysis' */
};

struct feedback {
  const struct table *table;
  const struct staging *staging;
  const char *result;
  struct source *const *sources; /* those of one file */
  int64_t source_count;
  /* Collective: brings rank 0 the outcomes of up to `most` IDs, which must ascend from call to call. */
  const struct outcome *const *(*gather)(struct context *ctx, void *owner, int64_t first, int64_t count);
  void *owner;
  int64_t most;
};

/* Collective. */
bool write_ioda_feedback(struct context *ctx, const struct feedback *feedback);
bool write_dart_feedback(struct context *ctx, const struct feedback *feedback);

/* A value, and a difference of values, in the units of the observation's file. */
static inline double value_in_file(const struct feedback *feedback, const struct outcome *outcome, double value) {
  struct conversion conversion = feedback->table->kinds[outcome->observation.kind].conversion;
  return (value - conversion.offset) / conversion.scale;
}

static inline double difference_in_file(const struct feedback *feedback, const struct outcome *outcome,
                                        double difference) {
  return difference / feedback->table->kinds[outcome->observation.kind].conversion.scale;
}

#endif
