// Which choices do not go together.
#ifndef KAIROS_REFUSALS_HPP
#define KAIROS_REFUSALS_HPP

#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {

/// The choices that a caller makes by what it gives a filter, and not by settings.
struct Circumstances {
  bool isHybrid = false;
  bool hasOwnQ = false;
  bool hasPointCutoffs = false;
  bool hasSingleMember = false;
  /// Its own Q takes the place of the geometry. In C++ it need not, since buildLocalization may share the settings.
  bool replacesGeometry = false;
};

/// Throws for the first pair of choices that has no meaning, with both their names and the reason.
void refuseMeaningless(const Settings &settings, const Circumstances &given);

}  // namespace Kairos::Details

#endif
