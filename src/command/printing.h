/* What `kairos analyze` prints. */
#ifndef KAIROS_PRINTING_H
#define KAIROS_PRINTING_H

#include "report/summary.h"

void print_summary(struct context *ctx, const struct summary *summary, bool is_dry_run);

void print_memory(struct context *ctx, struct memory_plan memory);

/* Collective: each phase's longest time and its imbalance over the ranks. */
void print_timings(struct context *ctx, const struct summary *summary);

#endif
