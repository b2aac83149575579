#ifndef KAIROS_DEPARTURES_HPP
#define KAIROS_DEPARTURES_HPP

#include <array>

#include "core/Kairos_Labels.hpp"
#include "observation/Kairos_Observed.hpp"

namespace Kairos::Details {

/// An analysis seen from its observations; on the host.
class Departures {
 public:
  /// Local.
  Departures(const Observed &forecast, int members, const Labels &labels, std::vector<int32_t> flags);
  void setAnalysis(const StateField &predicted);

  const std::vector<double> &get(kairos_observation_diagnostic which) const;
  /// Collective.
  std::vector<double> ofTypes(const Ranks &ranks, kairos_type_statistic which) const;

 private:
  void measure(const StateField &predicted, std::vector<double> &departures, std::vector<double> &spreads) const;

  int members_;
  size_t typeCount_;
  std::vector<int32_t> flags_, types_;
  std::vector<double> values_, variances_;
  std::array<std::vector<double>, KAIROS_ANALYSIS_SPREAD + 1> diagnostics_;
};

}  // namespace Kairos::Details

#endif
