// The one table of refused combinations. A pair belongs in it only if it has no mathematical meaning.
// doc/choosing.md shows the same table.
#include "parameters/Kairos_Refusals.hpp"

#include <algorithm>

#include "core/Kairos_Fault.hpp"

namespace Kairos::Details {
namespace {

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

struct Refusal {
  Choice choice;
  std::vector<Choice> excluded;
  const char *reason;
};

const std::vector<Refusal> &refusals() {
  using C = Choice;
  static const std::vector<Refusal> table{
      {C::AdaptiveCutoff,
       {C::NoTaper, C::Boxcar},
       "the cutoff is learnt from the slope of the weights against it, and these weights have none"},
      {C::AdaptiveCutoff,
       {C::Mesh, C::PointCutoffs, C::OwnQ},
       "it learns one cutoff of the direct distance, and these weights are no function of that"},
      {C::NoTaper,
       {C::Cutoff, C::RefinedCutoffs, C::PointCutoffs, C::TimeCutoff, C::MaxObservations, C::OwnQ},
       "without a taper every observation acts on every point in full"},
      {C::Mesh, {C::UnstoredQ}, "a row of Q then depends on the whole mesh, so it cannot be found by itself"},
      {C::WeightSpacing,
       {C::Mesh, C::OwnQ},
       "weights are solved between the points, where such a Q has no rows, and they need not be smooth across it"},
      {C::RefinedCutoffs, {C::ReplacedGeometry}, "that Q has all the weights already; put the setting's into it"},
      {C::Huber, {C::OwnQ}, "its departures come from analyses at the observations' sites, where that Q has no rows"},
      {C::Huber, {C::KFactor}, "each replaces the normal law of the errors by a law of its own"},
      {C::GainForm,
       {C::TypeVerticalCutoff},
       "the gain form tapers the covariance between levels, and an observation's height plays no part"},
      {C::FiniteSize,
       {C::GainForm, C::Hybrid},
       "it infers the inflation from the members' being the whole sample, and here the covariance is not theirs alone"},
      {C::SingleMember, {C::Additive}, "the noise is centred on the members' mean, which leaves none"},
      {C::SingleMember, {C::Probit}, "one member has no distribution to take ranks in"},
      {C::EsMda,
       {C::FiniteSize, C::AdaptiveCutoff, C::AdaptiveInflation, C::Rtps, C::Rtpp, C::Posterior, C::Additive},
       "its steps add up to one analysis only if the ensemble is inflated once at most, before the first, and nothing "
       "is learnt from the same observations twice"}};
  return table;
}

/// With the names that messages give them.
std::map<Choice, std::string> choicesMade(const Settings &settings, const Circumstances &given) {
  std::map<Choice, std::string> made;
  const auto note = [&](Choice choice, bool isMade, const std::string &name) {
    if (isMade) made[choice] = name;
  };
  const LocalizationSettings &localization = settings.localization;
  const std::optional<std::string> refinement = localization.refinement();
  note(Choice::NoTaper, settings.isGlobal(), "Localization/Taper: None");
  note(Choice::Boxcar, localization.taper == Taper::Boxcar, "Localization/Taper: Boxcar");
  note(Choice::Cutoff, localization.cutoff.has_value(), "Localization/Cutoff");
  note(Choice::RefinedCutoffs, refinement.has_value(), refinement.value_or(""));
  note(Choice::TypeVerticalCutoff, localization.isVertical(), "a type's Vertical Cutoff");
  note(Choice::PointCutoffs, given.hasPointCutoffs, "a cutoff for each point");
  note(Choice::TimeCutoff, settings.timeCutoff.has_value(), "Localization/Time Cutoff");
  note(Choice::MaxObservations, settings.maxObservations || !settings.typeLimits.empty(), "Max Observations");
  note(Choice::Mesh, localization.alongMesh, "Localization/Distance: Mesh");
  note(Choice::UnstoredQ, settings.storage == Storage::None, "Localization/Storage: None");
  note(Choice::OwnQ, given.hasOwnQ, "a Q that was given");
  note(Choice::ReplacedGeometry, given.replacesGeometry, "a Q that is given");
  note(Choice::AdaptiveCutoff, settings.adaptiveCutoff, "Localization/Adaptive");
  note(Choice::WeightSpacing, settings.isSpaced(), "Localization/Weight Spacing");

  const auto takesProbits = [](const auto &named) { return named.second.transform == Transform::Probit; };
  note(Choice::GainForm, settings.modes.has_value(), "Localization/Vertical Space: Model");
  note(Choice::Hybrid, given.isHybrid, "Static/Weight");
  note(Choice::SingleMember, given.hasSingleMember, "a single member");
  note(Choice::Probit, std::any_of(settings.variables.begin(), settings.variables.end(), takesProbits),
       "Transform: Probit");
  note(Choice::Huber, settings.huberThreshold.has_value(), "Huber Threshold");
  note(Choice::KFactor, settings.kFactor.has_value(), "K Factor");
  note(Choice::EsMda, settings.errorFactor != 1, "ES-MDA");

  const InflationSettings &inflation = settings.inflation;
  note(Choice::FiniteSize, inflation.finiteSize, "Inflation/Finite Size");
  note(Choice::AdaptiveInflation, inflation.adaptive, "Inflation/Adaptive");
  note(Choice::Rtps, inflation.rtps != 0, "Inflation/RTPS");
  note(Choice::Rtpp, inflation.rtpp != 0, "Inflation/RTPP");
  note(Choice::Posterior, inflation.posterior != 1, "Inflation/Posterior");
  note(Choice::Additive, inflation.additive != 0, "Inflation/Additive");
  return made;
}

}  // namespace

void refuseMeaningless(const Settings &settings, const Circumstances &given) {
  const std::map<Choice, std::string> made = choicesMade(settings, given);
  for (const Refusal &refusal : refusals()) {
    if (!made.count(refusal.choice)) continue;
    for (const Choice other : refusal.excluded) {
      if (!made.count(other)) continue;
      fail(KAIROS_ERROR_PARAMETER, made.at(refusal.choice), " cannot be combined with ", made.at(other), ": ",
           refusal.reason);
    }
  }
}

}  // namespace Kairos::Details
