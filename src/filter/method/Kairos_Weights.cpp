// Sums the parts of the gain form's weights.
#include "method/Kairos_Weights.hpp"

#include "solver/Kairos_Products.hpp"

namespace Kairos::Details {
namespace {

constexpr int64_t numbersInWeightPiece = onHost ? 1 << 19 : 1 << 26;  // on the host, for each thread
constexpr int64_t fewestInWeightPiece = 16;                           // likewise, to fill the solver's lanes

struct LevelKernel {
  WeightShape shape;
  int levels;
  const double *factors, *weights;
  double *transforms;

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int, int64_t point) const {
    const int size = int(shape.partSize());
    multiplyFast(team, matrixAt(factors, levels, shape.parts, shape.parts),
                 matrixAt(weights + point * shape.size(), shape.parts, size, size), 0,
                 matrixAt(transforms + point * levels * size, levels, size, size));
  }
};

}  // namespace

int64_t pointsAtOnce(int64_t numbersPerPoint, int64_t points) {
  const int64_t fitting = numbersInWeightPiece / numbersPerPoint;
  const int64_t groups = std::max<int64_t>(fitting / fewestInWeightPiece, 1);
  // Very large points fill the lanes by themselves.
  const int64_t each = fitting == 0 ? 2 : groups * fewestInWeightPiece;
  return std::clamp<int64_t>(points, 1, each * (onHost ? CallScope::threads() : 1));
}

void LevelTransforms::reserve(const Anomalies &anomalies, int64_t points) {
  shape_ = anomalies.weightShape();
  levels_ = anomalies.levels();
  factors_ = anomalies.modes ? anomalies.modes->ofLevels.data() : nullptr;
  requireLocalCount(levels_ * shape_.partSize(), "weights on a point's levels");
  pieceSize_ = pointsAtOnce(levels_ * shape_.partSize(), points);
  Details::reserve(transforms_, "Kairos::LevelTransforms", factors_ ? pieceSize_ * levels_ * shape_.partSize() : 0);
}

void LevelTransforms::forPieces(const PointWeights &weights, const Visitor &visit) const {
  const int64_t total = weights.shared ? 1 : weights.points.count;
  for (int64_t first = 0; first < total; first += pieceSize_) {
    const int64_t count = std::min(pieceSize_, total - first);
    const double *data = weights.data + first * shape_.size();
    if (factors_) {
      const SerialBlas serial;
      forEachTeam("Kairos::LevelTransforms::sum", teamSlots(0), count,
                  LevelKernel{shape_, levels_, factors_, data, transforms_.data()});
      data = transforms_.data();
    }

    const PointList &all = weights.points;
    const PointList piece =
        all.listed ? PointList{all.first, count, all.listed + first} : PointList{all.first + first, count};
    visit(weights.shared ? all : piece, {shape_.members, data, weights.shared, weights.used + first,
                                         weights.inflation + first, shape_.statics, levels_});
  }
}

}  // namespace Kairos::Details
