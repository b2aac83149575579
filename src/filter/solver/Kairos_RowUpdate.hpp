// Applies transforms to state rows, on any device.
#ifndef KAIROS_ROWUPDATE_HPP
#define KAIROS_ROWUPDATE_HPP

#include "core/Kairos_Kernels.hpp"
#include "solver/solver.h"

namespace Kairos::Details {

/// Transforms in the execution space's memory. Each has a row of m + 1 numbers for each member, and then for each
/// static member. A state row's anomalies times the first m columns are the members' departures from the forecast's
/// mean, and times the last the control's increment.
struct TransformArray {
  static KOKKOS_INLINE_FUNCTION int64_t sizeOfOne(int members, int statics = 0) {
    return int64_t(members + statics) * (members + 1);
  }

  int members = 0;
  const double *data = nullptr;  ///< [point][level][sizeOfOne]
  bool shared = false;           ///< one point's transforms serve all
  /// Per point, for kairos_is_untouched. If they are null, every point is touched.
  const int32_t *used = nullptr;
  const double *inflation = nullptr;
  int statics = 0;
  int levels = 1;
};

/// Some of a rank's points: `first` plus those that are `listed`, or if none is, `count` in turn from `first` on.
struct PointList {
  int64_t first = 0, count = 0;
  const int32_t *listed = nullptr;

  KOKKOS_INLINE_FUNCTION int64_t operator[](int64_t i) const { return first + (listed ? listed[i] : i); }
};

/// A field that lives on `points` points from the point `first` on.
struct FieldRows {
  kairos_solver_field rows;
  int64_t first, points;
  kairos_solver_field statics{};        ///< if the transforms have static members
  const int32_t *levelOfDof = nullptr;  ///< if they have levels
};

/// Multiplies state rows by their points' transforms, with the epilogue of epilogue.h. A row's bits do not depend on
/// which other points are updated with it.
class RowUpdate {
 public:
  void reserve(int members, int statics = 0);
  /// The transforms are those of the points in `list`, unless they are shared. Returns the number of masked rows.
  int64_t apply(const FieldRows &field, const PointList &list, const TransformArray &transforms,
                const kairos_relaxation &relaxation);
  /// The same with transforms for the field's own points.
  int64_t apply(const kairos_solver_field &field, int64_t points, const TransformArray &transforms,
                const kairos_relaxation &relaxation) {
    return apply({field, 0, points}, {0, points}, transforms, relaxation);
  }

 private:
  int slots_ = 0;
  int64_t slotSize_ = 0;
  Array<double> workspace_;
};

/// The same field from a later point on.
inline kairos_solver_field fromPoint(kairos_solver_field field, int64_t point) {
  const int64_t bytes = point * field.point_stride * int64_t(field.is_float ? sizeof(float) : sizeof(double));
  if (field.data) field.data = static_cast<char *>(field.data) + bytes;
  if (field.control) field.control = static_cast<char *>(field.control) + bytes;
  return field;
}

}  // namespace Kairos::Details

#endif
