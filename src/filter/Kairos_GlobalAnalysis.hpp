#ifndef KAIROS_GLOBALANALYSIS_HPP
#define KAIROS_GLOBALANALYSIS_HPP

#include "filter/Kairos_Analysis.hpp"

namespace Kairos::Details {

/// The ETKF: every rank solves the same single point from one all-reduced Gram matrix, and transforms all its rows.
class GlobalAnalysis : public Analysis {
 public:
  int64_t prepare(const Cycle &cycle) override;
  int64_t update(const Cycle &cycle) override;
  void adapt(const Cycle &cycle) override;

  /// After `prepare`: a group's transform, and a record of one point.
  struct Solved {
    Array<double> transform;
    PointRecord point;
  };
  const Solved &solved(size_t group) const { return solved_[group]; }

 private:
  /// Sums over all ranks' eligible observations.
  struct Sums {
    std::vector<double> gram;  // of s and δ together
    double trace = 0, departures = 0;
    int64_t used = 0;
  };
  static Sums sum(const Cycle &cycle, const double *eligible);
  void blame(const Cycle &cycle) const;
  Solved solve(const Cycle &cycle, const Sums &sums) const;

  double inflation_ = 1;
  Sums all_;
  std::vector<Solved> solved_;
  RowUpdate rows_;
};

}  // namespace Kairos::Details

#endif
