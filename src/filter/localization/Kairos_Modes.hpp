#ifndef KAIROS_MODES_HPP
#define KAIROS_MODES_HPP

#include "core/Kairos_Kernels.hpp"
#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {

/// L, where L·Lᵀ is the Gaspari-Cohn taper between a point's dofs. Its columns are the leading eigenvectors for the
/// distinct levels, each positive at the least level where it is not zero. Its rows have the length 1.
struct Modes {
  /// Local; `levels` has one for each dof.
  Modes(const std::vector<double> &levels, const ModeSettings &settings, bool logarithmic);

  int count = 0;
  Array<double> values;  ///< [dof][count]
};

}  // namespace Kairos::Details

#endif
