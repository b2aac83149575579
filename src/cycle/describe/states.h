/* The variables that the filter updates, and the sets of points on which they live. */
#ifndef KAIROS_DESCRIBE_STATES_H
#define KAIROS_DESCRIBE_STATES_H

#include "describe/vertical_plan.h"

/* The filter's points on one grid: its columns or, with vertical localization, its cells level by level. */
struct point_set {
  const struct variable *variable; /* the first that lives on it */
  const struct quantity *levels;   /* the points' vertical coordinate; NULL if they have none */
  int64_t layers;
};

struct state {
  struct variable *variable;
  int64_t set;
  const struct quantity *levels; /* for the gain form; NULL if it has none */
};

struct states {
  int64_t count, set_count;
  struct state *items; /* The analysed variables come first, in the ensemble's order. */
  struct point_set *sets;
};

bool list_states(struct context *ctx, struct ensemble *ensemble, const struct vertical_plan *vertical,
                 struct states *states);

#endif
