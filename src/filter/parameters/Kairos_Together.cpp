// Which settings go together.
#include <algorithm>

#include "core/Kairos_Fault.hpp"
#include "parameters/Kairos_Settings.hpp"

namespace Kairos::Details {
namespace {

void refuse(bool condition, const std::string &message) {
  if (condition) fail(KAIROS_ERROR_PARAMETER, message);
}

struct Choice {
  bool isMade;
  std::string name;
};

void exclude(const Choice &choice, std::initializer_list<Choice> others) {
  for (const Choice &other : others)
    refuse(choice.isMade && other.isMade, text(choice.name, " cannot be combined with ", other.name));
}

void checkLocalization(const Settings &settings) {
  const LocalizationSettings &localization = settings.localization;
  const bool periodic =
      std::any_of(localization.periods.begin(), localization.periods.end(), [](double p) { return p > 0; });
  refuse(periodic && localization.geometry == Geometry::Sphere, "Localization/Periods is for Cartesian geometry only");
  refuse(localization.sigma && localization.taper != Taper::Gaussian,
         "Localization/Gaussian Sigma needs Localization/Taper: Gaussian");
  refuse(localization.alongMesh && settings.storage == Storage::None,
         "Localization/Distance is Mesh, whose Q must be stored; Localization/Storage cannot be None");
  refuse(localization.alongMesh && settings.isSpaced(),
         "Localization/Weight Spacing would carry weights across the land that Distance: Mesh goes around; drop one of "
         "them");
}

/// Without a taper every observation acts on every point in full.
void checkGlobal(const Settings &settings) {
  const std::optional<std::string> refinement = settings.localization.refinement();
  exclude({settings.isGlobal(), "Localization/Taper: None"},
          {{settings.localization.cutoff.has_value(), "Localization/Cutoff"},
           {refinement.has_value(), refinement.value_or("")},
           {settings.timeCutoff.has_value(), "Localization/Time Cutoff"},
           {settings.maxObservations || !settings.typeLimits.empty(), "Max Observations"}});
}

void checkMethods(const Settings &settings, bool hybrid) {
  const InflationSettings &inflation = settings.inflation;
  const Choice global{settings.isGlobal(), "Localization/Taper: None"},
      mesh{settings.localization.alongMesh, "Localization/Distance: Mesh"};
  const Choice finiteSize{inflation.finiteSize, "Inflation/Finite Size"},
      adaptiveCutoff{settings.adaptiveCutoff, "Localization/Adaptive"};
  const Choice transform{settings.transformsVariables() || !settings.loggedTypes.empty(), "a Transform"};
  for (const Choice &augmented :
       {Choice{settings.modes.has_value(), "Localization/Vertical Space: Model"}, Choice{hybrid, "Static/Weight"}}) {
    exclude(augmented, {global,
                        finiteSize,
                        transform,
                        {settings.isSpaced(), "Localization/Weight Spacing"},
                        {settings.control != ControlMember::None, "a Control Member"}});
  }
  exclude({settings.modes.has_value(), "Localization/Vertical Space: Model"},
          {{settings.localization.isVertical(), "a type's Vertical Cutoff"}});
  exclude(adaptiveCutoff, {global, mesh, {settings.localization.taper == Taper::Boxcar, "Localization/Taper: Boxcar"}});
  refuse(settings.adaptiveCutoff && !settings.localization.cutoff,
         "Localization/Adaptive needs a Cutoff to start from");
  exclude({settings.huberThreshold.has_value(), "Huber Threshold"}, {{settings.kFactor.has_value(), "K Factor"}});
  exclude({settings.errorFactor != 1, "ES-MDA, which inflates once at most,"},
          {finiteSize,
           adaptiveCutoff,
           {inflation.adaptive, "Inflation/Adaptive"},
           {inflation.rtps != 0, "Inflation/RTPS"},
           {inflation.rtpp != 0, "Inflation/RTPP"},
           {inflation.posterior != 1, "Inflation/Posterior"},
           {inflation.additive != 0, "Inflation/Additive"}});
}

}  // namespace

void checkTogether(const Settings &settings, bool hybrid) {
  checkLocalization(settings);
  checkMethods(settings, hybrid);
  checkGlobal(settings);
  refuse(settings.inflation.minimum > settings.inflation.maximum,
         "Inflation/Adaptive Minimum is above Adaptive Maximum");
  for (const auto &[name, variable] : settings.variables) {
    refuse(variable.lower && variable.upper && *variable.lower > *variable.upper,
           "Variables/" + name + ": Lower Bound is above Upper Bound");
    refuse(variable.offset != 0 && variable.transform != Transform::Logarithm,
           "Variables/" + name + ": Offset needs Transform: Logarithm");
  }
}

}  // namespace Kairos::Details
