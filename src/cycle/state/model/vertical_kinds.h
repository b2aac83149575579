/* The names and the units of the kinds of vertical coordinate, and a coordinate once it has been found. */
#ifndef KAIROS_STATE_VERTICAL_KINDS_H
#define KAIROS_STATE_VERTICAL_KINDS_H

#include "state/model/expression.h"

struct vertical_coordinate {
  enum vertical kind;
  struct quantity *levels; /* As many as the quantity has; NULL if it has no coordinate of this kind. */
  struct quantity *ground; /* The land surface or the sea floor; NULL if it is not known. */
  double axis_factor;      /* Where the coordinate is a multiple of the levels' own axis, that factor; or else 0. */
};

/* Where a quantity has several kinds, the first of these counts. Height is last, since an axis without units is taken
 * for one. */
static const enum vertical preferred_verticals[] = {DEPTH, PRESSURE, HEIGHT};

static inline const char *vertical_name(enum vertical kind) {
  static const char *const names[] = {
      [ON_LEVELS] = "level", [PRESSURE] = "pressure", [HEIGHT] = "height", [DEPTH] = "depth"};
  return names[kind];
}

/* NULL for ON_LEVELS. */
static inline const char *vertical_units(enum vertical kind) {
  static const char *const units[] = {[PRESSURE] = "Pa", [HEIGHT] = "m", [DEPTH] = "m"};
  return units[kind];
}

#endif
