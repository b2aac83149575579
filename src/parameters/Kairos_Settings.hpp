// The library's parameters as plain values. doc/parameters.md says what each means.
#ifndef KAIROS_SETTINGS_HPP
#define KAIROS_SETTINGS_HPP

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace Teuchos {
class ParameterList;
}

namespace Kairos::Details {

/// In the order of the schema's choices.
enum class SolverChoice { Auto, Rational, Eigen };
enum class DeviceChoice { Auto, Cpu, Gpu };
enum class IsaChoice { Auto, Avx512, Avx2, Portable };
enum class ControlMember { None, First, Last };
enum class Geometry { Cartesian, Sphere };
enum class Taper { GaspariCohn, Gaussian, Boxcar, None };

struct TypeSettings {
  std::optional<double> cutoff, verticalCutoff;
  bool monitor = false;
};

struct VariableSettings {
  std::optional<double> lower, upper;
  std::optional<std::vector<std::string>> types;
};

struct LocalizationSettings {
  std::optional<Geometry> geometry;
  Taper taper{};
  std::optional<double> cutoff, sigma, verticalCutoff;
  std::vector<double> periods;
  bool logarithmic = false, alongMesh = false;
};

struct InflationSettings {
  double multiplicative = 1, rtps = 0, rtpp = 0, posterior = 1;
  bool unobserved = true, adaptive = false;
  double deviation = 0, minimum = 0, maximum = 0;
};

struct Settings {
  /// Checks the list, and that its settings go together.
  explicit Settings(const Teuchos::ParameterList &given);

  TypeSettings type(const std::string &name) const;
  VariableSettings variable(const std::string &name) const;
  int threadsOr(int share) const { return threads > 0 ? threads : share; }

  SolverChoice solver{};
  DeviceChoice device{};
  IsaChoice isa{};
  ControlMember control{};
  bool jacobi = false, diagnostics = false;
  int threads = 0, batchSize = 0;
  std::optional<double> missing, outlierThreshold;
  std::optional<int> maxObservations, rotationSeed;
  LocalizationSettings localization;
  InflationSettings inflation;
  std::map<std::string, TypeSettings> types;
  std::map<std::string, VariableSettings> variables;

  std::string shared;  ///< stands for all that the ranks must agree on
  std::string ofQ;     ///< stands for all that a built Q depends on
};

}  // namespace Kairos::Details

#endif
