#ifndef KAIROS_WEIGHTINTERPOLATION_HPP
#define KAIROS_WEIGHTINTERPOLATION_HPP

#include <memory>

#include "solver/Kairos_RowUpdate.hpp"
#include "solver/rational/rational.h"

namespace Kairos::Details {

/// Updates the rows of batches that have an `interpolation`: by the tuned kernels where Trilinos runs on the host, and
/// by Kokkos elsewhere.
class WeightInterpolation {
 public:
  void reserve(kairos_shape shape, kairos_isa isa);
  /// Returns the number of masked rows.
  int64_t update(const kairos_batch &batch);

 private:
  int members_ = 0;
  kairos_isa isa_{};
  std::shared_ptr<kairos_solver> kernels_;
  RowUpdate rows_;
};

}  // namespace Kairos::Details

#endif
