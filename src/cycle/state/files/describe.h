/* Working out what an array's dimensions mean, and where it lies. */
#ifndef KAIROS_DESCRIBE_H
#define KAIROS_DESCRIBE_H

#include "state/files/ensemble.h"

/* For a storage whose arrays are found. Unless `is_state`, it may lack the members' dimension, and a grid. */
bool describe_variable(struct context *ctx, struct ensemble *ensemble, struct storage *storage, bool is_state,
                       struct variable **variable);

/* One state along a variable's grid, such as a mask, from the variable's first files, or else from `files`. `*found`
 * becomes NULL if there is no such array; if it does not fit, that is a failure. With `spare`, it may have levels that
 * the variable lacks. */
bool describe_companion(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                        const struct file_list *files, const char *name, bool spare, struct variable **found);

/* The dimension that counts an array's members, or one that counts its times; or -1. */
int member_dimension(struct context *ctx, const struct array *array);
bool counts_times(struct context *ctx, const struct array *array, int dimension);

#endif
