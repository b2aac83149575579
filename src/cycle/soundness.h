/* Refuses a member that has blown up, or that is masked where the others are not. */
#ifndef KAIROS_SOUNDNESS_H
#define KAIROS_SOUNDNESS_H

#include "config/settings.h"
#include "grid/extremes.h"
#include "state/model/variable.h"

/* Collective. `extremes` are those of the variable's state, as find_extremes gives them. */
bool check_members(struct context *ctx, const kairos_parameters *settings, const struct variable *variable,
                   const struct extremes *extremes);

#endif
