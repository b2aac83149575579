/* The vertical coordinate on which the analysis is localized. */
#ifndef KAIROS_DESCRIBE_VERTICAL_PLAN_H
#define KAIROS_DESCRIBE_VERTICAL_PLAN_H

#include "describe/observables.h"

struct vertical_plan {
  bool localizes;                   /* Each level of a column is a point, and observations are tapered between them. */
  bool uses_gain_form;              /* Each column is a point, and its levels are localized by modes. */
  enum vertical axis;               /* what the localization measures */
  enum vertical_scale stated_scale; /* of that */
  const struct observable *reference; /* the first variable with levels, or NULL */
  struct quantity *surface;           /* on the axis; NULL where it is unknown */
  bool grows_towards_surface;         /* The axis is a sigma or a number that is greatest there. */
};

/* For the variables that are analysed or carried. */
bool plan_vertical(struct context *ctx, struct ensemble *ensemble, struct vertical_plan *plan);

/* Whether an observable, which may be NULL, is interpolated in the logarithm of a coordinate. */
bool is_logarithmic(const struct vertical_plan *plan, const struct observable *observable, enum vertical kind);
/* Whether distances on the axis are between logarithms. */
bool is_axis_logarithmic(const struct vertical_plan *plan);

/* That a variable's levels have a coordinate that ascends or descends. */
bool check_axis(struct context *ctx, const struct variable *variable);

/* Whether the filter updates a variable. */
static inline bool is_updated(const struct variable *variable) {
  return variable->grid && (variable->use == ANALYSED || variable->use == CARRIED);
}

#endif
