#ifndef KAIROS_SELECTION_HPP
#define KAIROS_SELECTION_HPP

#include "core/Kairos_Kernels.hpp"

namespace Kairos::Details {

/// Consecutive rows of Q.
struct Rows {
  int64_t count;
  const size_t *offsets;
  const int32_t *columns;
  const double *weights;
};

/// A batch's rows of Q, cut down to the observations that count.
class Selection {
 public:
  void reserve(int64_t rows, int64_t entries);
  /// Keeps up to `most` entries a row, in their order, of those with a positive weight and an `eligible` that is not
  /// negative: the greatest weights, and of equal ones the first.
  Rows select(const Rows &rows, const double *eligible, int64_t most);

 private:
  Array<size_t> offsets_;
  Array<int32_t> columns_;
  Array<double> weights_;
};

}  // namespace Kairos::Details

#endif
