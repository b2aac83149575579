// The vertical modes of the gain form.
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

  int distinctLevels = 0;
  Array<int32_t> levelOfDof;
  Array<double> ofLevels;  ///< [distinct level][count + 1]: a row of L, and then 1; see WeightShape
};

}  // namespace Kairos::Details

#endif
