/* The vertical coordinates of a quantity: from `Derived`, from CF's `formula_terms`, or from the axis of its levels. */
#ifndef KAIROS_VERTICAL_H
#define KAIROS_VERTICAL_H

#include "state/model/quantity.h"

struct vertical_coordinate {
  enum vertical kind;
  struct quantity *levels; /* as many as the quantity has; NULL if it has no coordinate of this kind */
  struct quantity *ground; /* or the sea floor; NULL if it is not known */
  double axis_factor;      /* where the coordinate is just the levels' own axis in other units, the factor; or else 0 */
};

/* Where a quantity has several, the first counts. An axis without units may only be taken for a height. */
static const enum vertical preferred_verticals[] = {DEPTH, PRESSURE, HEIGHT};

/* "level", "pressure", "height" or "depth"; and the units of the last three. */
const char *vertical_name(enum vertical kind);
const char *vertical_units(enum vertical kind);

/* Where there is none, the scope's `missing` says why, or is NULL. Equal coordinates have one and the same `levels`. */
bool find_vertical(struct context *ctx, struct scope *scope, const struct quantity *of, enum vertical kind,
                   struct vertical_coordinate *found);

/* The variable whose levels are the quantity's; NULL if there is none. */
const struct variable *level_source(const struct quantity *quantity);

/* What CF's parametric coordinate of this standard name gives; ON_LEVELS if there is none. */
enum vertical parametric_kind(const char *standard_name);

#endif
