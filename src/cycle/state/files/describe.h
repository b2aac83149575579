/* Works out what an array's dimensions mean and where it lies, and so makes a variable of it. */
#ifndef KAIROS_STATE_DESCRIBE_H
#define KAIROS_STATE_DESCRIBE_H

#include "state/files/conventions.h"

/* The storage's arrays must have been found. Unless `is_state`, the variable may lack the members' dimension, and a
 * grid. It is not added to the ensemble, but its grid is. */
bool describe_variable(struct context *ctx, struct ensemble *ensemble, struct storage *storage, bool is_state,
                       struct variable **described);

/* The same for a global parameter, whose array `is_one_number`. */
bool describe_parameter(struct context *ctx, const struct ensemble *ensemble, struct storage *storage,
                        struct variable **described);

/* Describes a single state along a variable's grid, such as a mask, from `files`. If these are the ensemble's grid
 * files, the variable's first files are tried before them. `*found` becomes NULL if there is no such array; one that
 * does not fit is a failure. With `spare`, it may have levels that the variable lacks. */
bool describe_companion(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                        const struct file_list *files, const char *name, bool spare, struct variable **found);

#endif
