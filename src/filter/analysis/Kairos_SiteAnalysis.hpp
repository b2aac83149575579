// A small analysis whose points are observations' sites, for Huber's weights and for the adaptive cutoff.
#ifndef KAIROS_SITEANALYSIS_HPP
#define KAIROS_SITEANALYSIS_HPP

#include "analysis/Kairos_Problem.hpp"
#include "method/Kairos_AtPoints.hpp"
#include "method/Kairos_FieldUpdate.hpp"
#include "method/Kairos_Once.hpp"

namespace Kairos::Details {

/// The analysis at some of a rank's observations, of their own rows s, without relaxation. Only the mean is wanted, so
/// all columns count as members. The screening must hold all rows in turn. All calls are collective unless marked.
class SiteAnalysis {
 public:
  struct Choice {
    std::vector<int32_t> observations;  ///< local indices, which may repeat
    std::vector<double> cutoffs{};      ///< for each; or empty
    bool leavesSiteOut = false;         ///< no observation at the very same place counts
  };

  /// `outer` is the task of the analysis proper, and `method` names what needs this, for messages. The inflation is the
  /// mean of the `points`; in a piece, which has only some of them, it is `Multiplicative`.
  SiteAnalysis(const Task &outer, const PointFigures &points, const Problem &problem, const Choice &choice,
               const char *method);

  /// From the screening as it is now.
  void analyze();
  /// Local. What is left of each δ.
  std::vector<double> departures() const;

 private:
  Settings settings_;
  Anomalies anomalies_;
  Task task_;
  Array<int32_t> observations_;
  Array<double> rows_;  // [choice][column]: the analysed anomalies plus the mean's increment, in the units of s
  std::unique_ptr<GeometricLocalizer> localizer_;
  std::optional<PointFigures> figures_;
  FieldUpdate::Workspace workspace_;
  std::optional<FieldUpdate> update_;
  AtPoints atPoints_;
  Once once_;
};

/// Local: those whose energy is not negative.
std::vector<int32_t> usedObservations(const Screening &screening);

}  // namespace Kairos::Details

#endif
