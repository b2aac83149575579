/* The results. All calls are collective unless they say otherwise. */
#ifndef KAIROS_COMMAND_OUTPUT_H
#define KAIROS_COMMAND_OUTPUT_H

#include "command/analysis/analysis.h"
#include "command/output/staging.h"

#define DIAGNOSTICS_FILE "diagnostics.nc"
#define INFLATION_FILE "inflation.nc"
#define INCREMENTS_FILE "increments.nc"

enum { TYPE_STATISTICS = KAIROS_TYPE_SPREAD_RATIO + 1 };

/* The same on every rank. */
struct summary {
  int64_t flags[FLAGS];
  int64_t points, unobserved_points, masked_rows; /* a point that is wholly masked counts as neither */
  double *statistics[TYPE_STATISTICS];            /* by type */
};

/* summary.c */
void count_flags(const struct analysis *analysis, struct summary *summary);
bool summarize(const struct analysis *analysis, struct summary *summary);
void print_inputs(const struct analysis *analysis, const struct summary *summary);
void print_outcome(const struct analysis *analysis, const struct summary *summary);
void print_memory_estimate(const struct analysis *analysis);
void warn_if_few_are_used(const struct analysis *analysis, const struct summary *summary);

/* restart.c: the ensemble's files, which are the first of the staging's results, with the analysis in them. */
bool write_members(const struct ensemble *ensemble, const struct staging *staging);

/* diagnostics.c */
bool write_diagnostics(const struct analysis *analysis, const struct summary *summary, const struct staging *staging,
                       bool with_ranks);
/* Turns the state into its increments. */
bool write_increments(const struct analysis *analysis, const struct staging *staging);
/* Not collective: the results that the output directory's diagnostics list. */
struct names earlier_results(const struct staging *staging);

/* inflation.c */
bool save_inflation(const struct analysis *analysis, const struct staging *staging);
bool restore_inflation(const struct analysis *analysis);

#endif
