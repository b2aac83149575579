/* Tells members, grid files and observations apart. */
#ifndef KAIROS_INSPECT_SORTING_H
#define KAIROS_INSPECT_SORTING_H

#include "inspect/proposal.h"
#include "state/files/inventory.h"

/* Fills in the proposal's files and the ensemble's, and applies the preset of the model that they show. */
bool sort_files(struct context *ctx, const kairos_parameters *settings, struct names paths, struct ensemble *ensemble,
                struct proposal *proposal);

#endif
