/* Reading this rank's cells. None of these calls is collective unless it says so. */
#ifndef KAIROS_COMMAND_READ_H
#define KAIROS_COMMAND_READ_H

#include "command/ensemble/ensemble.h"

/* Subtracts the members in the files from the variable's state. */
bool subtract_members(const struct variable *variable);

/* From an open array that has the field's shape. */
bool read_field(const struct array *array, const struct layout *layout, const struct field *field);

/* The variable's state in `Ensemble/Center Files`. */
bool read_center(const struct ensemble *ensemble, const struct variable *variable, const struct field *center);

/* Collective: fills every variable's state, with NaN where it is masked. */
bool read_ensemble(const struct ensemble *ensemble);

/* Whether no member is masked there. */
bool is_wet(const struct field *field, int64_t level, int64_t cell);

#endif
