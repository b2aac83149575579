// The use of weights that keeps them, to be applied later.
#ifndef KAIROS_WEIGHTSTORE_HPP
#define KAIROS_WEIGHTSTORE_HPP

#include "method/Kairos_Use.hpp"

namespace Kairos::Details {

/// All calls are local.
class WeightStore : public Use {
 public:
  /// For all of a rank's `points`.
  WeightStore(const WeightShape &shape, int64_t points, const std::set<TypeSet> &groups);

  std::vector<TypeSet> groups() const override;
  PointRuns points() const override { return points_ > 0 ? PointRuns{{0, points_}} : PointRuns(); }
  void reserve(bool shared) override;
  int64_t take(const TypeSet &group, const PointWeights &weights) override;

  /// Those of all points.
  PointWeights weightsOf(const TypeSet &group) const;
  bool isShared() const { return shared_; }

 private:
  struct Kept {
    Array<double> weights, inflation;
    Array<int32_t> used;
  };
  int64_t size_, points_;
  bool shared_ = false;
  std::map<TypeSet, Kept> kept_;
};

}  // namespace Kairos::Details

#endif
