#ifndef KAIROS_SITEANALYSIS_HPP
#define KAIROS_SITEANALYSIS_HPP

#include "analysis/Kairos_Etkf.hpp"
#include "analysis/Kairos_Letkf.hpp"
#include "analysis/Kairos_Problem.hpp"

namespace Kairos::Details {

/// The analysis at some of a rank's observations, of their own rows s, without relaxation. The inflation is the mean of
/// the points'. All calls are collective.
class SiteAnalysis {
 public:
  struct Choice {
    std::vector<int32_t> observations;  ///< local indices, which may repeat
    std::vector<double> cutoffs{};      ///< for each; or empty
    bool leavesSiteOut = false;         ///< no observation at the very same place counts
  };

  /// `outer` is the task of the analysis proper, and `method` names what needs this, for messages.
  SiteAnalysis(const Task &outer, const Problem &problem, const Choice &choice, const char *method);

  /// From the screening as it is now.
  void analyze();
  /// [choice][member]: the analysed anomalies plus the mean's increment, in the units of s.
  const double *rows() const { return rows_.data(); }
  /// Local. What is left of each δ.
  std::vector<double> departures() const;

 private:
  Settings settings_;
  Array<int32_t> observations_;
  Array<double> rows_;
  std::unique_ptr<GeometricLocalizer> localizer_;
  std::optional<Task> task_;
  Letkf letkf_;
  Etkf etkf_;
};

/// Local: those whose energy is not negative.
std::vector<int32_t> usedObservations(const Screening &screening);

}  // namespace Kairos::Details

#endif
