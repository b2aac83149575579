/* Describes the members' variables for `kairos inspect`, and chooses those to analyse. */
#ifndef KAIROS_INSPECT_FIELDS_H
#define KAIROS_INSPECT_FIELDS_H

#include "inspect/proposal.h"
#include "state/files/inventory.h"

/* Proposes the variables that the user or the preset names; or else those in which the members differ; or else all. The
 * ensemble has its files, and gets every variable that can be analysed. */
void propose_variables(struct context *ctx, struct ensemble *ensemble, struct proposal *proposal);

#endif
