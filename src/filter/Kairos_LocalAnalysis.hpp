#ifndef KAIROS_LOCALANALYSIS_HPP
#define KAIROS_LOCALANALYSIS_HPP

#include "filter/Kairos_Analysis.hpp"
#include "filter/Kairos_Plan.hpp"
#include "filter/Kairos_Selection.hpp"

namespace Kairos::Details {

/// The LETKF proper: fetches the observations that Q names, and solves the points in batches.
class LocalAnalysis : public Analysis {
 public:
  /// The plan must last through the cycle.
  void use(Plan &plan) { plan_ = &plan; }

  int64_t prepare(const Cycle &cycle) override;
  int64_t update(const Cycle &cycle) override;
  void adapt(const Cycle &cycle) override;

 private:
  void reserve(const Cycle &cycle);
  void fetch(const Cycle &cycle);
  Rows rowsFrom(int64_t first) const;
  kairos_batch measure(const Cycle &cycle, int64_t first, const Rows &rows, const double *energies);
  void blame(const kairos_batch &batch, std::optional<std::pair<double, int64_t>> &worst) const;
  int64_t solveFields(const Cycle &cycle, const Group &group, int64_t first, const kairos_batch &batch);

  Plan *plan_ = nullptr;
  int64_t batchPoints_ = 0;
  kairos_normalized observations_{};
  const double *energies_ = nullptr;
  std::vector<Array<double>> ownedEligible_, eligible_;  // per group that is limited to some types
  Array<double> haloRows_, haloEnergies_, numbers_;
  Array<int32_t> used_;
  Selection selection_;
  std::optional<kairos_batch> firstBatch_;  // as the check left it
};

}  // namespace Kairos::Details

#endif
