/* What the writers of feedback are told about the observations, and how they put that into a file's own units. */
#ifndef KAIROS_FEEDBACK_OUTCOME_H
#define KAIROS_FEEDBACK_OUTCOME_H

#include "observations/table.h"
#include "output/staging.h"
#include "support/units.h"

enum { FIGURES = KAIROS_ANALYSIS_SPREAD + 1 };

/* What became of one observation. The numbers are in the units of the predictions, and NaN where they are unknown. */
struct outcome {
  struct observation observation;
  double figures[FIGURES]; /* by kairos_observation_diagnostic */
  double impact;
  double predictions[]; /* where they are wanted: the forecast members', then the analysis members' */
};

/* The order for the feedback of one file. */
struct feedback {
  const struct table *table;
  const struct staging *staging;
  const char *result;            /* as name_feedback_files gave it */
  struct source *const *sources; /* those of the file, which may have none */
  int64_t source_count;

  /* Collective: brings rank 0 the outcomes of up to `most` IDs, which must ascend from call to call. */
  const struct outcome *const *(*gather)(struct context *ctx, void *owner, int64_t first, int64_t count);
  void *owner;
  int64_t most;

  const char *path;                     /* of the input */
  const struct conversion *conversions; /* by kind: from the file's values to the units of the predictions */
};

/* A value in the units of the observation's file. */
static inline double value_in_file(const struct feedback *feedback, const struct outcome *outcome, double value) {
  struct conversion conversion = feedback->conversions[outcome->observation.kind];
  return (value - conversion.offset) / conversion.scale;
}

/* A difference of values, such as a departure or a spread, in those units. */
static inline double difference_in_file(const struct feedback *feedback, const struct outcome *outcome,
                                        double difference) {
  return difference / feedback->conversions[outcome->observation.kind].scale;
}

/* The mean prediction, in those units, from which the observation has the given departure. */
static inline double mean_in_file(const struct feedback *feedback, const struct outcome *outcome,
                                  kairos_observation_diagnostic departure) {
  const struct observation *observation = &outcome->observation;
  double corrected = observation->numbers[OBS_VALUE] - observation->numbers[OBS_BIAS];
  return value_in_file(feedback, outcome, corrected - outcome->figures[departure]);
}

#endif
