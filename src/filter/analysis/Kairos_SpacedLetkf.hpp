#ifndef KAIROS_SPACEDLETKF_HPP
#define KAIROS_SPACEDLETKF_HPP

#include "analysis/Kairos_Letkf.hpp"
#include "solver/Kairos_WeightInterpolation.hpp"

namespace Kairos::Details {

/// The LETKF with `Weight Spacing`: finds the weights of a block of references, and interpolates them to the block's
/// points. A reference has the ρ of its nearest point.
class SpacedLetkf : public Method {
 public:
  void reserve(const Task &task, int card) override;
  void gather(const Task &task) override;
  void check(const Task &task) override;
  Tally solve(const Task &task) override;

 private:
  /// `used` is per reference.
  int64_t updateFields(const Task &task, const std::vector<StateField> &all, kairos_interpolation from,
                       const int32_t *used);
  void keepWeights(const Task &task, const Weights &weights, kairos_interpolation from, const int32_t *used);

  Letkf letkf_;
  std::optional<Task> ofReferences_;
  std::map<TypeSet, Weights> weights_;  // of a block's references
  Array<int32_t> observed_;             // likewise, by any type
  Array<double> referenceInflation_;
  WeightInterpolation interpolation_;
  Array<double> inflation_;  // per point
  Array<int32_t> used_;
  Array<int32_t> placesInWeights_, listedPlaces_;  // by point and by a block's list; −1 if its weights are not wanted
};

}  // namespace Kairos::Details

#endif
