#ifndef KAIROS_ROWUPDATE_HPP
#define KAIROS_ROWUPDATE_HPP

#include "core/Kairos_Kernels.hpp"
#include "solver/solver.h"

namespace Kairos::Details {

/// Transforms in the execution space's memory. Each has m rows of m + 1 numbers: a state row's anomalies times the
/// first m columns are the members' departures from the forecast's mean, and times the last the control's increment.
struct TransformArray {
  static KOKKOS_INLINE_FUNCTION int64_t sizeOfOne(int members) { return int64_t(members) * (members + 1); }

  int members = 0;
  const double *data = nullptr;
  bool shared = false;  ///< one transform serves all points
  /// Per transform, for kairos_is_untouched. If they are null, every point is touched.
  const int32_t *used = nullptr;
  const double *inflation = nullptr;
};

/// Multiplies state rows by their points' transforms, with the epilogue of epilogue.h. A row's bits do not depend on
/// which other points are updated with it.
class RowUpdate {
 public:
  void reserve(int members, bool interpolates = false);
  /// Returns the number of masked rows. With an `interpolation` that has corners, `transforms` has the references'
  /// data.
  int64_t apply(const kairos_solver_field &field, int64_t points, const TransformArray &transforms,
                const kairos_relaxation &relaxation, const kairos_interpolation &interpolation = {});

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
