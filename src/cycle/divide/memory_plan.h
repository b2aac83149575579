/* How much memory a rank needs, and into how many pieces its share must be cut to stay within the Memory Limit. */
#ifndef KAIROS_DIVIDE_MEMORY_PLAN_H
#define KAIROS_DIVIDE_MEMORY_PLAN_H

#include "divide/shares.h"

/* The needs of the rank that has most, in bytes. */
struct memory_plan {
  double ensemble, observations, localization, rest;
  int64_t pieces;
  bool uses_scratch; /* The members and their predictions wait in a scratch file. */
};

static inline double total_memory(struct memory_plan plan) {
  return plan.ensemble + plan.observations + plan.localization + plan.rest;
}

/* Collective, once the shares are cut. It refuses a limit that even the smallest pieces exceed, and `plan` is then
 * theirs.
 */
bool plan_memory(struct context *ctx, const struct description *description, const struct division *division,
                 struct records records, struct workload workload, struct memory_plan *plan);

/* Whether the filter of each piece must be given the points of all pieces. */
bool needs_all_points(const struct config *config);

#endif
