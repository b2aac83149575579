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

/// Bounds come last, so a field that will be rotated is analysed without them.
StateField beforeRotation(StateField field, const Settings &settings);
/// Rotates and bounds all fields, unless `rotation` is empty.
void rotate(RowUpdate &rows, const State &state, int members, const Array<double> &rotation);

/// Runs collective work that writes the ensemble; its failure has a status of its own.
void afterFirstWrite(const std::function<void()> &work);

}  // namespace Kairos::Details

#endif
