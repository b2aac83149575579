/* A variable of the model's, wherever it is stored. */
#ifndef KAIROS_VARIABLE_H
#define KAIROS_VARIABLE_H

#include "grid/field.h"
#include "state/model/physics.h"

/* What places something in a column. Pressures are in Pa; heights, above sea level, and depths, below the surface, in
 * m. */
enum vertical { ON_LEVELS, PRESSURE, HEIGHT, DEPTH, VERTICALS };

/* A coordinate along the levels that is the same in every column. */
struct level_axis {
  const char *name, *units;
  double *values;                            /* NULL if there is none */
  enum vertical measures;                    /* ON_LEVELS if it only numbers them, or does not say */
  const char *standard_name, *formula_terms; /* of CF's parametric coordinate along them, or NULL */
};

enum use {
  UNUSED,
  READ,     /* for a formula or a mask */
  CARRIED,  /* analysed for its departures' sake, and not written */
  FOLLOWER, /* gets the increments of others */
  ANALYSED
};

struct variable {
  const char *name, *units, *standard_name;
  enum use use;
  struct grid *grid;           /* NULL for a number, or for a column that serves everywhere */
  int64_t members;             /* 1 if it is the same for all */
  bool by_member;              /* it is not; or there is only one member, and it is a field of that one's files */
  int64_t level_count, copies; /* the state's levels are these levels, once for each index of any further dimensions */
  bool copies_are_steps;       /* they are a restart's time levels, of which formulas read the first */
  kairos_element element;
  struct level_axis axis;
  struct physics physics;
  int64_t index;     /* among its ensemble's variables */
  double *constants; /* its levels' values, if it is no array but an attribute or an axis; it then has no index */
  struct storage *storage;
};

static inline int64_t state_levels(const struct variable *variable) { return variable->level_count * variable->copies; }

static inline int64_t levels_in_formulas(const struct variable *variable) {
  return variable->level_count * (variable->copies_are_steps ? 1 : variable->copies);
}

#endif
