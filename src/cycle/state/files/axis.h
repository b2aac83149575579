/* Reads the values of a coordinate, and compares them between files. */
#ifndef KAIROS_STATE_AXIS_H
#define KAIROS_STATE_AXIS_H

#include "state/files/storage.h"

/* How many values a coordinate has in one tile, for one member and time. */
int64_t coordinate_length(const struct storage *storage, const struct companion *coordinate);

/* Reads from `array`, which is the coordinate's or another of its shape. The values come in the order of the variable's
 * dimensions. If the array has members, they must all agree. */
bool read_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                     const struct array *array, double **values);

/* Checks that `other` has a coordinate as `first` has it. Unless it is `required`, `other` may also lack it. `there` is
 * the variable's storage in `other`, which may be of another time. */
bool compare_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                        const struct dataset *first, const struct storage *there, const struct dataset *other,
                        bool required);

#endif
