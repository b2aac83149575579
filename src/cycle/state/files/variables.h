/* Finds the variables of an ensemble by their names, and describes each when it is first asked for.
 *
 * `*found` becomes NULL, with no failure, if the files have none of that name. */
#ifndef KAIROS_STATE_VARIABLES_H
#define KAIROS_STATE_VARIABLES_H

#include "state/files/inventory.h"
#include "state/model/quantity.h"

/* Looks in the members' files. Unless `is_state` it looks in the grid files too, and the variable may be the same for
 * all members, or have no grid. */
bool find_variable(struct context *ctx, struct ensemble *ensemble, const char *name, bool is_state,
                   struct variable **found);

/* Whether the members' files have a single number of this name for each member. */
bool names_parameter(struct context *ctx, const struct ensemble *ensemble, const char *name);
/* Finds such a number as a global parameter. */
bool find_parameter(struct context *ctx, struct ensemble *ensemble, const char *name, struct variable **found);

/* Gives the ensemble a scope in which a name means a variable, or else the one that has it as its standard name, or
 * else a global attribute. */
void begin_scope(struct ensemble *ensemble);

#endif
