/* Tells whether a file describes the members' grid. */
#ifndef KAIROS_INSPECT_GRID_FILES_H
#define KAIROS_INSPECT_GRID_FILES_H

#include "state/files/inventory.h"

/* What the ensemble's files have, and what they and the settings ask for. */
struct grid_needs;
const struct grid_needs *find_grid_needs(struct context *ctx, const struct ensemble *ensemble);

/* Says in words what a data set has that the ensemble's files lack and need. NULL if there is no such thing. */
const char *sign_of_grid(struct context *ctx, const struct grid_needs *needs, const struct dataset *dataset);

#endif
