// The usual use of weights: they update fields, which are then relaxed, rotated, bounded and inflated.
#ifndef KAIROS_FIELDUPDATE_HPP
#define KAIROS_FIELDUPDATE_HPP

#include "ensemble/Kairos_Anamorphosis.hpp"
#include "ensemble/Kairos_StaticEnsemble.hpp"
#include "method/Kairos_Use.hpp"

namespace Kairos::Details {

inline kairos_relaxation relaxationOf(const InflationSettings &settings) {
  return {settings.rtpp, settings.rtps, settings.posterior, settings.unobserved, settings.rtpsOnlyWidens};
}

/// What a cycle draws at random.
struct Draws {
  Array<double> rotation;  ///< or empty
  Noise noise;
};

/// By the types that the settings allow each field.
FieldGroups groupsOf(const std::vector<StateField> &fields, const Settings &settings);

/// All calls are local.
class FieldUpdate : public Use {
 public:
  /// It may be kept from one update to the next.
  struct Workspace {
    LevelTransforms levels;
    RowUpdate rows, rotated;
  };

  /// The arguments must outlast it, but for `groups`.
  FieldUpdate(const Settings &settings, const Anomalies &anomalies, FieldGroups groups, Workspace &workspace);

  std::vector<TypeSet> groups() const override { return typesOf(groups_); }
  PointRuns points() const override { return pointsOf(groups_); }
  const FieldGroups *updatedFields() const override { return &groups_; }
  void reserve(bool shared) override;
  int64_t take(const TypeSet &group, const PointWeights &weights) override;

  /// After all points' weights: rotates and bounds the `analysed` fields, transforms them back, adds the noise, and
  /// makes the result reach the caller's arrays.
  void finish(const Anamorphosis &analysed, const State &state, const Draws &draws) const;

 private:
  const Settings &settings_;
  const Anomalies &anomalies_;
  FieldGroups groups_;
  Workspace &workspace_;
};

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
