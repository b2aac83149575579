/* The last stage: the summary, its warnings, and all results, which appear together or not at all. */
#ifndef KAIROS_REPORT_REPORT_H
#define KAIROS_REPORT_REPORT_H

#include "report/summary.h"

struct report_options {
  bool is_strict;  /* A warning is a failure. */
  bool with_ranks; /* The diagnostics show which rank held each point. */
};

/* Collective. In a dry run it writes nothing. */
bool report(struct context *ctx, const struct findings *findings, struct report_options options,
            struct summary *summary);

/* Fails if the run is strict and there has been a warning. */
bool heed_warnings(struct context *ctx, bool is_strict);

#endif
