// Which choices do not go together.
#ifndef KAIROS_REFUSALS_HPP
#define KAIROS_REFUSALS_HPP

#include <map>
#include <string>

namespace Kairos::Details {

enum class Choice {
  NoTaper,
  Boxcar,
  Cutoff,
  RefinedCutoffs,
  TypeVerticalCutoff,
  PointCutoffs,
  TimeCutoff,
  MaxObservations,
  Mesh,
  UnstoredQ,
  OwnQ,
  ReplacedGeometry,
  AdaptiveCutoff,
  WeightSpacing,
  GainForm,
  Hybrid,
  SingleMember,
  Probit,
  Huber,
  KFactor,
  EsMda,
  FiniteSize,
  AdaptiveInflation,
  Rtps,
  Rtpp,
  Posterior,
  Additive
};

/// Throws for the first pair of the choices `made` that has no meaning, with both their names and the reason.
void refuseMeaninglessPairs(const std::map<Choice, std::string> &made);

}  // namespace Kairos::Details

#endif
