// Completes the user's settings with defaults, such as those of a model's preset.
#ifndef KAIROS_DEFAULTS_HPP
#define KAIROS_DEFAULTS_HPP

#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {

/// Adds the `defaults` that a checked list lacks, except those that a filter would refuse beside the list's own
/// settings, such as a Cutoff beside Taper: None.
void addDefaults(ParameterList &list, const ParameterList &defaults);

}  // namespace Kairos::Details

#endif
