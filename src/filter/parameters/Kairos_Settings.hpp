// The library's parameters as plain values. doc/parameters.md says what each means.
#ifndef KAIROS_SETTINGS_HPP
#define KAIROS_SETTINGS_HPP

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/Kairos_Digest.hpp"

namespace Teuchos {
class ParameterList;
}

namespace Kairos::Details {

/// In the order of the schema's choices.
enum class SolverChoice { Auto, Rational, Eigen };
enum class DeviceChoice { Auto, Cpu, Gpu };
enum class PrecisionChoice { Auto, Double, Single };
enum class IsaChoice { Auto, Avx512, Avx2, Portable };
enum class ControlMember { None, First, Last };
enum class Geometry { Cartesian, Sphere };
enum class Taper { GaspariCohn, Gaussian, Boxcar, None };
enum class Transform { None, Logarithm, Probit };
enum class Storage { Auto, Matrix, None };

struct TypeCutoffs {
  std::optional<double> horizontal, vertical;
  bool operator==(const TypeCutoffs &other) const {
    return horizontal == other.horizontal && vertical == other.vertical;
  }
};

/// Names of observation types; all types, if there is no set.
using TypeSet = std::optional<std::set<std::string>>;

struct VariableSettings {
  std::optional<double> lower, upper;
  TypeSet types;
  Transform transform{};
  double offset = 0;
};

/// The vertical taper of the gain form.
struct ModeSettings {
  double cutoff;
  std::optional<int> count;
};

/// All that the weights of Q depend on.
struct LocalizationSettings {
  TypeCutoffs ofType(const std::string &name) const;
  bool isVertical() const;
  /// The name of a setting that makes Q more than the taper of one horizontal cutoff, if there is any.
  std::optional<std::string> refinement() const;
  bool operator==(const LocalizationSettings &other) const;

  std::optional<Geometry> geometry;
  Taper taper{};
  std::optional<double> cutoff, sigma, verticalCutoff;
  std::vector<double> periods;
  bool logarithmic = false, alongMesh = false;
  std::map<std::string, TypeCutoffs> types;  ///< those with a cutoff of their own
  Digest digest;
};

struct InflationSettings {
  double multiplicative = 1, rtps = 0, rtpp = 0, posterior = 1, additive = 0;
  bool unobserved = true, adaptive = false, rtpsOnlyWidens = false, finiteSize = false;
  double deviation = 0, minimum = 0, maximum = 0, damping = 0;
};

/// The choices that a caller makes by what it gives a filter, and not by settings.
struct Circumstances {
  bool isHybrid = false;
  bool hasOwnQ = false;
  bool hasPointCutoffs = false;
  bool hasSingleMember = false;
  /// Its own Q takes the place of the geometry. In C++ it need not, since buildLocalization may share the settings.
  bool replacesGeometry = false;
};

struct Settings {
  /// Checks the list, and that its settings go together.
  explicit Settings(const Teuchos::ParameterList &given);

  /// Throws for a pair of choices that Kairos_Refusals.cpp lists.
  void refuseMeaningless(const Circumstances &given) const;

  VariableSettings variable(const std::string &name) const;
  bool isGlobal() const { return localization.taper == Taper::None; }
  bool isSpaced() const { return weightSpacing > 0 && !isGlobal(); }
  bool transformsVariables() const;
  int threadsOr(int share) const { return threads > 0 ? threads : share; }

  SolverChoice solver{};
  DeviceChoice device{};
  PrecisionChoice precision{};
  IsaChoice isa{};
  ControlMember control{};
  Storage storage{};
  bool jacobi = false, diagnostics = false, adaptiveCutoff = false;
  int threads = 0, batchSize = 0;
  double weightSpacing = 0;
  double errorFactor = 1;    ///< of the ES-MDA's step
  bool isLaterStep = false;  ///< of the ES-MDA, and so not inflated
  std::optional<double> missing, outlierThreshold, timeCutoff, huberThreshold, kFactor, staticWeight;
  std::optional<ModeSettings> modes;
  std::optional<int> maxObservations, rotationSeed;
  LocalizationSettings localization;
  InflationSettings inflation;
  std::set<std::string> monitored;  ///< types
  std::map<std::string, int> typeLimits;
  std::map<std::string, double> loggedTypes;  ///< with their offsets
  std::map<std::string, VariableSettings> variables;

  Digest shared;  ///< of all that the ranks must agree on
};

}  // namespace Kairos::Details

#endif
