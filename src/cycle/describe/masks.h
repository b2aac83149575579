/* The masks that the settings or the preset name, for land that a variable's own file does not mark. */
#ifndef KAIROS_DESCRIBE_MASKS_H
#define KAIROS_DESCRIBE_MASKS_H

#include "describe/rules.h"

/* Whether a variable is read, and lies on a grid in each member. */
static inline bool is_field_of_members(const struct variable *variable) {
  return variable->use != UNUSED && variable->by_member && variable->grid;
}

/* The setting that names a variable's mask: its own, or else the ensemble's. */
const struct reference *mask_setting(const struct config *config, const struct variable *variable);

bool find_masks(struct context *ctx, struct ensemble *ensemble, struct rules *masks);

#endif
