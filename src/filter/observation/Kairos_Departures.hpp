// The diagnostics of an analysis that belong to its observations.
#ifndef KAIROS_DEPARTURES_HPP
#define KAIROS_DEPARTURES_HPP

#include <array>

#include "core/Kairos_Labels.hpp"
#include "observation/Kairos_Observed.hpp"

namespace Kairos::Details {

/// An analysis seen from its observations; on the host.
class Departures {
 public:
  /// Local. The forecast's pieces and the flags come next.
  Departures(const Observed &forecast, int members, const Labels &labels);
  /// The spread is that of all the anomalies that give the covariance.
  void addForecast(const PredictedPiece &piece, const Augmentation &sizes);
  void setFlags(const std::vector<int32_t> &flags) { flags_.assign(flags.begin(), flags.end()); }
  void setAnalysis(const Observed &analysis);

  std::vector<double> get(kairos_observation_diagnostic which) const;
  /// Collective.
  std::vector<double> ofTypes(const Ranks &ranks, kairos_type_statistic which) const;

 private:
  void measure(const PredictedPiece &piece, const Augmentation &sizes, kairos_observation_diagnostic departure,
               kairos_observation_diagnostic spread);

  int members_;
  size_t typeCount_;
  std::vector<uint8_t> flags_;
  std::vector<int32_t> types_;
  std::vector<double> values_, variances_;
  std::array<std::vector<double>, KAIROS_ANALYSIS_SPREAD + 1> diagnostics_;  // empty until they are measured
};

}  // namespace Kairos::Details

#endif
