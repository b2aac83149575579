/* Refuses a member that has blown up, or that is masked where the others are not. */
#ifndef KAIROS_FORECAST_SOUNDNESS_H
#define KAIROS_FORECAST_SOUNDNESS_H

#include "config/config.h"
#include "state/model/variable.h"
#include "state/values/survey.h"

/* `extremes` are those of a survey of the variable, so all ranks come to the same end. */
bool check_members(struct context *ctx, const struct config *config, const struct variable *variable,
                   const struct extremes *extremes);

#endif
