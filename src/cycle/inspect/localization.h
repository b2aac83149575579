/* Proposes the settings under `Localization`. */
#ifndef KAIROS_INSPECT_LOCALIZATION_H
#define KAIROS_INSPECT_LOCALIZATION_H

#include "inspect/proposal.h"
#include "state/files/inventory.h"

/* The proposal has at least one variable, and the ensemble knows them all. This is not collective. */
void propose_localization(struct context *ctx, struct ensemble *ensemble, struct proposal *proposal);

#endif
