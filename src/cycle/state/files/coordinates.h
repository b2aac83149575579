/* Finds the coordinates of a variable: those that the settings name, or else those that the conventions show. */
#ifndef KAIROS_STATE_COORDINATES_H
#define KAIROS_STATE_COORDINATES_H

#include "state/files/inventory.h"

/* Each fills in some of the storage's coordinates, and the roles of the dimensions that they lie along. The members and
 * the times must have been found before the first, and the first must come before the second. */
bool find_horizontal_coordinates(struct context *ctx, struct ensemble *ensemble, struct storage *storage);
bool find_levels(struct context *ctx, struct ensemble *ensemble, struct storage *storage);

#endif
