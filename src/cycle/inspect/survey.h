/* Surveys some files: what they hold, and which settings to start from with them. */
#ifndef KAIROS_INSPECT_SURVEY_H
#define KAIROS_INSPECT_SURVEY_H

#include "inspect/proposal.h"

/* Collective, and to be called within `run_guarded`. `settings` are the user's own. */
bool survey_files(struct context *ctx, const kairos_parameters *settings, struct names paths,
                  struct proposal *proposal);

#endif
