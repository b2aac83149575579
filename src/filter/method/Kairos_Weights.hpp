// The anomalies that an analysis combines, and the weights on them. All of it is local.
#ifndef KAIROS_WEIGHTS_HPP
#define KAIROS_WEIGHTS_HPP

#include "ensemble/Kairos_Augmentation.hpp"
#include "localization/Kairos_Modes.hpp"
#include "solver/Kairos_RowUpdate.hpp"

namespace Kairos::Details {

/// A point's weights are one transform, as a TransformArray holds it. With vertical modes they are several parts of
/// that shape: one for each mode, and a last one for the inflation. A level's transform is then their sum, weighted by
/// its row of Modes::ofLevels.
struct WeightShape {
  int members, statics, parts;

  KOKKOS_INLINE_FUNCTION int inputs() const { return members + statics; }
  KOKKOS_INLINE_FUNCTION int64_t partSize() const { return TransformArray::sizeOfOne(members, statics); }
  KOKKOS_INLINE_FUNCTION int64_t size() const { return parts * partSize(); }
  /// Whether an entry is √ρ at a point without observations. All others are 0 there.
  KOKKOS_INLINE_FUNCTION bool isOnDiagonal(int64_t entry) const {
    const int64_t inLast = entry - (parts - 1) * partSize();
    return inLast >= 0 && inLast < int64_t(members) * (members + 1) && inLast % (members + 2) == 0;
  }
};

struct Anomalies {
  Augmentation sizes;
  std::optional<Modes> modes{};  ///< if the sizes are modulated

  WeightShape weightShape() const { return {sizes.members, sizes.statics, modes ? sizes.modes + 1 : 1}; }
  int levels() const { return modes ? modes->distinctLevels : 1; }
  FieldRows rowsOf(const StateField &field) const {
    return {field.rows, field.first, field.points, field.statics,
            modes ? modes->levelOfDof.data() + field.firstDof : nullptr};
  }
};

/// The weights of some points, in Trilinos' memory.
struct PointWeights {
  PointList points;
  bool shared;         ///< one entry of each array serves all of the rank's points
  const double *data;  ///< [point][WeightShape::size]
  const int32_t *used;
  const double *inflation;
};

/// How many points to take at once, if each needs so many numbers of workspace. It is at most `points`, and at least 1.
int64_t pointsAtOnce(int64_t numbersPerPoint, int64_t points);

/// Forms each level's transform once, for all the variables on it.
class LevelTransforms {
 public:
  using Visitor = std::function<void(const PointList &, const TransformArray &)>;

  /// For up to so many points in a call.
  void reserve(const Anomalies &anomalies, int64_t points);
  int64_t pieceSize() const { return pieceSize_; }
  /// Shows the transforms a piece at a time.
  void forPieces(const PointWeights &weights, const Visitor &visit) const;

 private:
  WeightShape shape_{};
  int levels_ = 1;
  const double *factors_ = nullptr;
  int64_t pieceSize_ = 1;
  Array<double> transforms_;
};

}  // namespace Kairos::Details

#endif
