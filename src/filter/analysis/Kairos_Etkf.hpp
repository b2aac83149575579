#ifndef KAIROS_ETKF_HPP
#define KAIROS_ETKF_HPP

#include "analysis/Kairos_Method.hpp"

namespace Kairos::Details {

/// The global ETKF: every rank solves the same single point from one all-reduced Gram matrix, and transforms all its
/// rows.
class Etkf : public Method {
 public:
  void reserve(const Task &task, int card) override;
  void gather(const Task &task) override;
  void check(const Task &task) override;
  Tally solve(const Task &task) override;

 private:
  /// Over all ranks' eligible observations.
  struct Sums {
    std::vector<double> gram;  // of s and δ together
    double trace = 0, departures = 0;
    int64_t used = 0;
  };
  struct OfGroup {
    Array<double> eligible;  // or empty, for all types
    Sums sums;
    Weights weights;
    Array<double> signal;
  };
  static Sums sum(const Task &task, const double *eligible);
  static kairos_batch batchOf(const OfGroup &group);
  /// Of one point with these sums. It lasts until the next call.
  kairos_batch batchOf(const Task &task, const Sums &sums, double inflation);
  void findWeights(const Task &task, const TypeSet &types, const OfGroup &group);

  double inflation_ = 1, applied_ = 1;  // the latter to all types
  FiniteSize finiteSize_;
  Array<double> numbers_;
  Array<int32_t> used_;
  Array<size_t> offsets_;
  Sums all_;
  std::map<TypeSet, OfGroup> groups_;
  RowUpdate rows_;
};

}  // namespace Kairos::Details

#endif
