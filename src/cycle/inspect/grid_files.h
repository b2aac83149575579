/* Telling whether a file describes the members' grid. */
#ifndef KAIROS_GRID_FILES_H
#define KAIROS_GRID_FILES_H

#include "state/files/ensemble.h"

/* In words, what the data set has that the ensemble's files lack and need; NULL if there is no such thing. */
const char *sign_of_grid(struct context *ctx, const struct ensemble *ensemble, const struct dataset *dataset);

#endif
