/* The stage that divides the cells among the ranks and into pieces, and sends each observation to its cells. */
#ifndef KAIROS_DIVIDE_DIVIDE_H
#define KAIROS_DIVIDE_DIVIDE_H

#include "divide/memory_plan.h"
#include "divide/sites.h"

struct work {
  struct memory_plan *memory; /* the caller's, which is filled in even if the stage refuses the limit */
  const struct division *division;
  struct sites sites;
};

/* Collective. Any scratch file goes beside `results_folder`, which is absolute and need not exist. */
bool divide_work(struct context *ctx, const struct description *description, const struct table *table,
                 struct records records, const char *results_folder, struct work *work);

#endif
