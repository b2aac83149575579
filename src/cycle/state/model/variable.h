/* A variable of the model, wherever it is stored. */
#ifndef KAIROS_STATE_VARIABLE_H
#define KAIROS_STATE_VARIABLE_H

#include "grid/field.h"
#include "state/model/physics.h"

/* The kinds of vertical coordinate. Pressures are in Pa. Heights are in m above sea level, and depths in m below the
 * surface. */
enum vertical { ON_LEVELS, PRESSURE, HEIGHT, DEPTH, VERTICALS };

/* A coordinate along the levels that is the same in every column. */
struct level_axis {
  const char *name, *units;
  double *values;         /* NULL if the levels have no such coordinate. */
  enum vertical measures; /* ON_LEVELS if the coordinate only numbers the levels, or does not say what it is. */
  const char *positive;   /* CF's attribute, which is "up" or "down"; or NULL. */
  bool is_level_number;   /* Its standard name is model_level_number. */

  /* The attributes of CF's parametric coordinate along the levels, or NULL. */
  const char *standard_name, *formula_terms;
};

enum use {
  UNUSED,
  READ,     /* A formula or a mask needs it. */
  CARRIED,  /* It is analysed for the sake of the analysis departures, and is not written. */
  FOLLOWER, /* It gets the increments of other variables. */
  ANALYSED
};

struct variable {
  const char *name, *units, *standard_name;
  enum use use;
  struct grid *grid; /* NULL for a single number, or for a column that serves everywhere. */
  int64_t members;   /* 1 if all members share the values. */
  bool by_member;    /* The members have values of their own, even if there is only one member. */

  /* If failed members are left out: for each member in the files, its index among the `members`, or -1. Otherwise NULL.
   */
  const int64_t *member_places;

  /* The state holds the levels once for each index of any further dimensions, such as the categories of sea ice. */
  int64_t level_count, copies;
  bool copies_are_steps; /* The copies are a restart's time levels, of which formulas read the first. */

  kairos_element element;
  struct level_axis axis;
  struct physics physics;

  /* An array in the files has a storage, and an index among its ensemble's variables. An attribute or an axis has
   * constants instead, one for each level. */
  int64_t index;
  double *constants;
  struct storage *storage;
};

/* A global parameter is an analysed variable that is a single number in each member. */
static inline bool is_global_parameter(const struct variable *variable) {
  return variable->use == ANALYSED && !variable->grid;
}

static inline int64_t state_levels(const struct variable *variable) { return variable->level_count * variable->copies; }

static inline int64_t levels_in_formulas(const struct variable *variable) {
  return variable->level_count * (variable->copies_are_steps ? 1 : variable->copies);
}

#endif
