#include "parameters/Kairos_Settings.hpp"

#include <tuple>

#include "core/Kairos_Fault.hpp"
#include "parameters/Kairos_Keys.hpp"

namespace Kairos::Details {
namespace {

/// Reads one section's settings, and adds each to a digest.
struct Reader {
  const ParameterList &list;
  Key section;
  Digest &digest;

  template <class T>
  std::optional<T> optional(const char *name) const {
    const Key key = section.child(name);
    const auto value = key.value(list);
    if (!value) return std::nullopt;
    digest.add(key.path());
    digest.add(textsOf(*value));
    return Teuchos::any_cast<T>(*value);
  }

  template <class T>
  T get(const char *name) const {
    return optional<T>(name).value_or(T());
  }

  template <class Enum>
  std::optional<Enum> choice(const char *name) const {
    const auto value = optional<std::string>(name);
    if (!value) return std::nullopt;
    const auto choices = section.child(name).rule().validStringValues();
    return Enum(std::find(choices->begin(), choices->end(), *value) - choices->begin());
  }
};

LocalizationSettings readLocalization(const Reader &in) {
  LocalizationSettings out;
  out.geometry = in.choice<Geometry>("Geometry");
  out.taper = *in.choice<Taper>("Taper");
  out.cutoff = in.optional<double>("Cutoff");
  out.sigma = in.optional<double>("Gaussian Sigma");
  out.verticalCutoff = in.optional<double>("Vertical Cutoff");
  out.periods = in.get<Teuchos::Array<double>>("Periods").toVector();
  out.logarithmic = in.get<std::string>("Vertical Scale") == "Logarithmic";
  out.alongMesh = in.get<std::string>("Distance") == "Mesh";
  return out;
}

InflationSettings readInflation(const Reader &in) {
  InflationSettings out;
  out.multiplicative = in.get<double>("Multiplicative");
  out.rtps = in.get<double>("RTPS");
  out.rtpsOnlyWidens = in.get<bool>("RTPS Only Widens");
  out.rtpp = in.get<double>("RTPP");
  out.posterior = in.get<double>("Posterior");
  out.unobserved = in.get<bool>("Inflate Unobserved");
  out.adaptive = in.get<bool>("Adaptive");
  out.deviation = in.get<double>("Adaptive Deviation");
  out.minimum = in.get<double>("Adaptive Minimum");
  out.maximum = in.get<double>("Adaptive Maximum");
  return out;
}

/// In the order of their names, which a ParameterList does not keep.
std::vector<Key> namedIn(const ParameterList &list, const char *section) {
  std::vector<Key> keys = Key(section).children(list);
  std::sort(keys.begin(), keys.end(), [](const Key &a, const Key &b) { return a.name() < b.name(); });
  return keys;
}

void checkTogether(const Settings &settings) {
  const auto refuse = [](bool condition, const std::string &message) {
    if (condition) fail(KAIROS_ERROR_PARAMETER, message);
  };
  const LocalizationSettings &localization = settings.localization;
  const bool periodic =
      std::any_of(localization.periods.begin(), localization.periods.end(), [](double p) { return p > 0; });
  refuse(periodic && localization.geometry == Geometry::Sphere, "Localization/Periods is for Cartesian geometry only");
  refuse(
      localization.taper == Taper::None &&
          (localization.verticalCutoff || localization.alongMesh || settings.timeCutoff || settings.maxObservations ||
           !settings.typeLimits.empty()),
      "Localization/Taper is None, which rules out Vertical Cutoff, Time Cutoff, Max Observations and Distance: Mesh");
  refuse(localization.alongMesh && settings.storage == Storage::None,
         "Localization/Distance is Mesh, whose Q must be stored; Localization/Storage cannot be None");
  refuse(localization.alongMesh && settings.isSpaced(),
         "Localization/Weight Spacing would carry weights across the land that Distance: Mesh goes around; drop one of "
         "them");
  refuse(settings.inflation.minimum > settings.inflation.maximum,
         "Inflation/Adaptive Minimum is above Adaptive Maximum");
  for (const auto &[name, variable] : settings.variables) {
    refuse(variable.lower && variable.upper && *variable.lower > *variable.upper,
           "Variables/" + name + ": Lower Bound is above Upper Bound");
  }
}

}  // namespace

Settings::Settings(const ParameterList &given) {
  const ParameterList list = checked(given);
  Digest perRank;
  const Reader local{list, Key(), perRank}, top{list, Key(), shared};
  threads = local.get<int>("Threads");
  batchSize = local.get<int>("Batch Size");
  solver = *top.choice<SolverChoice>("Solver");
  device = *top.choice<DeviceChoice>("Device");
  isa = *top.choice<IsaChoice>("Instruction Set");
  control = *top.choice<ControlMember>("Control Member");
  jacobi = top.get<std::string>("Eigensolver") == "Jacobi";
  diagnostics = top.get<bool>("Diagnostics");
  missing = top.optional<double>("Missing Value");
  outlierThreshold = top.optional<double>("Outlier Threshold");
  rotationSeed = top.optional<int>("Rotation Seed");
  const Reader ofLocalization{list, Key("Localization"), shared};
  maxObservations = ofLocalization.optional<int>("Max Observations");
  timeCutoff = ofLocalization.optional<double>("Time Cutoff");
  weightSpacing = ofLocalization.get<double>("Weight Spacing");
  storage = *ofLocalization.choice<Storage>("Storage");
  Digest ofWeights;
  localization = readLocalization({list, Key("Localization"), ofWeights});
  inflation = readInflation({list, Key("Inflation"), shared});
  for (const Key &key : namedIn(list, "Observation Types")) {
    const Reader in{list, key, shared}, reach{list, key, ofWeights};
    const TypeCutoffs cutoffs{reach.optional<double>("Cutoff"), reach.optional<double>("Vertical Cutoff")};
    if (cutoffs.horizontal || cutoffs.vertical) localization.types[key.name()] = cutoffs;
    if (const auto limit = in.optional<int>("Max Observations")) typeLimits[key.name()] = *limit;
    if (in.get<bool>("Monitor")) monitored.insert(key.name());
  }
  for (const Key &key : namedIn(list, "Variables")) {
    const Reader in{list, key, shared};
    VariableSettings &variable = variables[key.name()];
    variable.lower = in.optional<double>("Lower Bound");
    variable.upper = in.optional<double>("Upper Bound");
    if (const auto names = in.optional<Teuchos::Array<std::string>>("Observation Types"))
      variable.types.emplace(names->begin(), names->end());
  }
  localization.digest = ofWeights;
  shared.add(ofWeights.number());
  checkTogether(*this);
}

TypeCutoffs LocalizationSettings::ofType(const std::string &name) const {
  const auto found = types.find(name);
  return found == types.end() ? TypeCutoffs() : found->second;
}

bool LocalizationSettings::isVertical() const {
  return verticalCutoff ||
         std::any_of(types.begin(), types.end(), [](const auto &type) { return type.second.vertical.has_value(); });
}

bool LocalizationSettings::operator==(const LocalizationSettings &other) const {
  const auto all = [](const LocalizationSettings &s) {
    return std::tie(s.geometry, s.taper, s.cutoff, s.sigma, s.verticalCutoff, s.periods, s.logarithmic, s.alongMesh,
                    s.types);
  };
  return all(*this) == all(other);
}

VariableSettings Settings::variable(const std::string &name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? VariableSettings() : found->second;
}

}  // namespace Kairos::Details
