/* One analysis of data sets, in files or in memory (io/given.h). Call this within `run_guarded`. */
#ifndef KAIROS_CYCLE_H
#define KAIROS_CYCLE_H

#include "observations/table.h"

enum { TYPE_STATISTICS = KAIROS_TYPE_SPREAD_RATIO + 1 };

struct request {
  kairos_parameters *settings; /* which the analysis completes */
  const char *configuration;   /* the file that they came from, which no result may replace; or NULL */
  bool dry_run;                /* checks and predicts, but neither analyses nor writes */
  bool strict;                 /* a warning is a failure */
  bool timings;
};

/* A rank's needs, in bytes. All are 0 until they are known. */
struct memory_estimate {
  double ensemble, observations, localization, rest;
};

struct type_impact {
  double sum, helpful; /* the latter counts those whose impact is negative */
};

/* What was subtracted from a type's values. */
struct offset {
  double value;
  const char *units; /* or NULL */
};

/* Of an analysed variable. */
struct change {
  double least, greatest;   /* in any member of the analysis */
  double largest_increment; /* of the members' mean */
  const char *units;        /* or NULL */
};

/* The same on every rank. */
struct summary {
  struct memory_estimate memory;
  const char *model;
  double time;            /* that was analysed, or NaN */
  int64_t record;         /* that Kairos chose among several, or -1 */
  struct change *changes; /* by variable; NULL in a dry run */
  struct offset *offsets; /* by type */
  int64_t members, observations, flags[FLAGS];
  struct names variables, followers, types;
  int64_t points, unobserved_points, masked_rows; /* a point that is wholly masked counts as neither */
  double *statistics[TYPE_STATISTICS];            /* by type */
  struct type_impact *impacts; /* by type, once they are written, and on rank 0 alone; NULL unless they are wanted */
  double next_cutoff;          /* NaN unless it adapts */
  const char *directory;
  struct names results;
  const char *timings; /* the filter's */
};

/* Collective. An ensemble in memory needs a context of one rank; only its diagnostics go to files. */
bool run_cycle(struct context *ctx, const struct request *request, struct summary *summary);

#endif
