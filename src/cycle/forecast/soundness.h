/* Finds a member that has blown up, or that is masked where the others are not. */
#ifndef KAIROS_FORECAST_SOUNDNESS_H
#define KAIROS_FORECAST_SOUNDNESS_H

#include "describe/describe.h"
#include "state/values/survey.h"

enum rigor { ONLY_EMPTY_MEMBERS, ALSO_MASKS, ALSO_VALUES };

static inline bool is_surveyed(const struct variable *variable) {
  return is_field_of_members(variable) || is_global_parameter(variable);
}

/* `extremes` are those of a survey of the variable, so all ranks come to the same end. The first gives the first fault
 * that it finds, and the second fails on it. */
bool are_members_sound(struct context *ctx, const struct variable *variable, const struct extremes *extremes,
                       enum rigor rigor, struct fault *fault);
bool check_members(struct context *ctx, const struct config *config, const struct variable *variable,
                   const struct extremes *extremes);

#endif
