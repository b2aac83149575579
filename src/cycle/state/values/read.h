/* Reading this rank's cells. None of these calls is collective unless it says so. */
#ifndef KAIROS_READ_H
#define KAIROS_READ_H

#include "state/files/ensemble.h"

/* Collective: fills the state of every variable that is in use, with NaN where its file marks a value as missing, and
 * checks that the members agree in their units and coordinates. */
bool read_ensemble(struct context *ctx, const struct ensemble *ensemble);

/* Gives a variable that is not among the ensemble's its state. */
bool read_variable(struct context *ctx, struct variable *variable);

/* Overwrites a variable's state with that of a storage like its own, such as that of another time. */
bool read_again(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                struct storage *other);

/* Subtracts the members in the files from the variable's state. */
bool subtract_members(struct context *ctx, const struct variable *variable);

/* From an array that has the field's shape. */
bool read_field(struct context *ctx, const struct array *array, const struct layout *layout, const struct field *field);

/* The variable's state in `Ensemble/Center Files`, which are `files`. */
bool read_center(struct context *ctx, const struct ensemble *ensemble, const struct file_list *files,
                 const struct variable *variable, struct field *center);

#endif
