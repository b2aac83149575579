// Weights that are kept, and the rest of their way into the fields. All of it is local.
#ifndef KAIROS_WEIGHTS_HPP
#define KAIROS_WEIGHTS_HPP

#include "ensemble/Kairos_Anamorphosis.hpp"
#include "solver/Kairos_RowUpdate.hpp"

namespace Kairos::Details {

/// Of some points. The global ETKF has those of one, which serve all.
struct Weights {
  Weights() = default;
  Weights(int memberCount, int64_t points, bool isShared);

  /// Returns the number of masked rows. The weights must be those of all of the rank's points.
  int64_t applyTo(const StateField &field, const kairos_relaxation &relaxation, RowUpdate &rows) const;

  int members = 0;
  bool shared = false;
  Array<double> transforms;  ///< as a TransformArray holds them
  Array<double> inflation;
  Array<int32_t> used;
};

/// What a Kairos::Transforms holds.
struct StoredAnalysis {
  MapPtr points;
  Settings settings;
  Members members;
  std::string variable;                ///< or empty
  std::map<TypeSet, Weights> weights;  ///< by the types that they are from
  Array<double> rotation;              ///< or empty
};

inline kairos_relaxation relaxationOf(const InflationSettings &settings) {
  return {settings.rtpp, settings.rtps, settings.posterior, settings.unobserved, settings.rtpsOnlyWidens};
}

/// Bounds come last, so a field that will be rotated is analysed without them.
StateField beforeRotation(StateField field, const Settings &settings);
/// Rotates and bounds all fields, unless `rotation` is empty, and transforms them back.
void finishFields(const Anamorphosis &analysed, int members, const Array<double> &rotation, RowUpdate &rows);

/// Runs collective work that writes the ensemble; its failure has a status of its own.
template <class Work>
auto afterFirstWrite(const Work &work) {
  try {
    return work();
  } catch (...) {
    fail(KAIROS_ERROR_INCOMPLETE, "after the ensemble had begun to change: ", currentCause().message);
  }
}

}  // namespace Kairos::Details

#endif
