/* Describes the files of observations that `kairos inspect` is given. */
#ifndef KAIROS_INSPECT_OBSERVATION_FILES_H
#define KAIROS_INSPECT_OBSERVATION_FILES_H

#include "inspect/proposal.h"

/* Collective: reads each of the proposal's files of observations, and adds notes on what it holds. */
bool survey_observations(struct context *ctx, struct proposal *proposal);

#endif
