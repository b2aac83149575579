/* Reading coordinates. */
#ifndef KAIROS_AXIS_H
#define KAIROS_AXIS_H

#include "state/files/ensemble.h"

int64_t coordinate_length(const struct storage *storage, const struct companion *coordinate);

/* In the order of the variable's dimensions, from `array`, which is the coordinate's or another of its shape. */
bool read_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                     const struct array *array, double **values);

/* The coordinate of a variable's levels, and any formula that goes with them. */
bool read_axis(struct context *ctx, const struct ensemble *ensemble, struct variable *variable);

/* That `other` has a coordinate as `first` has it; or, unless it is `required`, not at all. `there` is the variable's
 * storage in `other`, which may be of another time. */
bool compare_coordinate(struct context *ctx, const struct storage *storage, const struct companion *coordinate,
                        const struct dataset *first, const struct storage *there, const struct dataset *other,
                        bool required);

#endif
