#ifndef KAIROS_FINITESIZE_HPP
#define KAIROS_FINITESIZE_HPP

#include "core/Kairos_Kernels.hpp"
#include "solver/solver.h"

namespace Kairos::Details {

/// The finite-size filter's inflation: the least ρ above a point's own ρ₀ for which ρ = ρ₀ + ‖T⁻¹Sᵀδ‖²/m.
class FiniteSize {
 public:
  void reserve(int members, int64_t points);
  /// For a batch in Trilinos' memory, with its traces. The result lasts until the next call.
  const double *inflationOf(const kairos_batch &batch) const;

 private:
  int members_ = 0, slots_ = 0;
  Array<double> inflation_, scratch_;
};

}  // namespace Kairos::Details

#endif
