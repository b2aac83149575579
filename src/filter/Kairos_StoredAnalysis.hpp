#ifndef KAIROS_STOREDANALYSIS_HPP
#define KAIROS_STOREDANALYSIS_HPP

#include "filter/Kairos_Analysis.hpp"

namespace Kairos::Details {

/// What a Transforms object holds. The global ETKF has one transform and one point's record.
struct StoredAnalysis {
  MapPtr points;
  Settings settings;
  Members members;
  Array<double> transforms;
  PointRecord record;
  Array<double> rotation;  ///< or empty
};

}  // namespace Kairos::Details

#endif
