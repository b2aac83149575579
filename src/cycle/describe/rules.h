/* The rules that keep an analysis fit for its model: variables that follow others, and limits that no single bound can
 * state. update/repair.c applies them. */
#ifndef KAIROS_DESCRIBE_RULES_H
#define KAIROS_DESCRIBE_RULES_H

#include "state/files/ensemble.h"

/* A formula that acts on a variable. */
struct rule {
  const struct variable *variable;
  const struct quantity *quantity;
  bool scales; /* A follower changes by the formula's factor, and not by its difference. */
};

struct rules {
  int64_t count;
  struct rule *items;
};

/* A limit on each member's sum over the levels of a variable. */
struct sum_limit {
  const struct variable *variable;
  double limit;
  struct rules scaled_alike; /* these have no formulas */
};

struct repairs {
  struct rules followers, ratios, conditions, freezing_points;
  int64_t sum_count;
  struct sum_limit *sums;
};

/* Also has the formula's variables read. */
void add_rule(struct context *ctx, struct rules *rules, struct rule rule);

/* Finds all but the freezing points, and marks the followers. */
bool find_repairs(struct context *ctx, struct ensemble *ensemble, struct repairs *repairs);
/* For analysed variables whose physics is known. */
struct rules find_freezing_points(struct context *ctx, struct ensemble *ensemble);

#endif
