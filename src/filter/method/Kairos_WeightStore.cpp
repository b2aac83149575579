// Copies each point's weights to its place.
#include "method/Kairos_WeightStore.hpp"

namespace Kairos::Details {

WeightStore::WeightStore(const WeightShape &shape, int64_t points, const std::set<TypeSet> &groups)
    : size_(shape.size()), points_(points) {
  for (const TypeSet &types : groups) kept_[types] = {};
}

std::vector<TypeSet> WeightStore::groups() const {
  std::vector<TypeSet> types;
  for (const auto &group : kept_) types.push_back(group.first);
  return types;
}

void WeightStore::reserve(bool shared) {
  shared_ = shared;
  const int64_t count = shared ? 1 : points_;
  for (auto &[types, kept] : kept_) {
    Details::reserve(kept.weights, "Kairos::WeightStore::weights", count * size_);
    Details::reserve(kept.inflation, "Kairos::WeightStore::inflation", count);
    Details::reserve(kept.used, "Kairos::WeightStore::used", count);
  }
}

int64_t WeightStore::take(const TypeSet &group, const PointWeights &weights) {
  constexpr int64_t numbersAtOnce = onHost ? 1024 : 1;
  const Kept &kept = kept_.at(group);
  double *data = kept.weights.data();
  double *inflation = kept.inflation.data();
  int32_t *used = kept.used.data();
  const int64_t size = size_;
  const int64_t strips = (size + numbersAtOnce - 1) / numbersAtOnce;
  forEach(
      "Kairos::WeightStore::copy", (weights.shared ? 1 : weights.points.count) * strips,
      KOKKOS_LAMBDA(int64_t item) {
        const int64_t i = item / strips;
        const int64_t point = weights.points[i];
        const int64_t first = item % strips * numbersAtOnce;
        for (int64_t e = first; e < first + numbersAtOnce && e < size; e++)
          data[point * size + e] = weights.data[i * size + e];
        if (first > 0) return;
        inflation[point] = weights.inflation[i];
        used[point] = weights.used[i];
      },
      16);
  return 0;
}

PointWeights WeightStore::weightsOf(const TypeSet &group) const {
  const Kept &kept = kept_.at(group);
  return {{0, points_}, shared_, kept.weights.data(), kept.used.data(), kept.inflation.data()};
}

}  // namespace Kairos::Details
