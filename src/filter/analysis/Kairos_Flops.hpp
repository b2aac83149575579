#ifndef KAIROS_FLOPS_HPP
#define KAIROS_FLOPS_HPP

#include <algorithm>

namespace Kairos::Details {

/// The nominal cost of one point, behind the reported flop rate: the leading terms of the cheapest way to solve it,
/// with 14 poles. doc/performance.md has the same formulas.
inline double flopsOfPoint(bool eigen, double m, double observations, double dofs) {
  const double p = observations, n = std::min(p, m);
  if (p == 0) return 4 * m * dofs;
  if (eigen) return n * n * std::max(p, m) + 5 * n * n * n + m * m * (n + 2 * dofs);
  const double gram = n * n * std::max(p, m), reduction = 4 * n * n * n / 3;
  const double perRow = 4 * n * n + 14 * 6 * n + (p < m ? 4 * p * m : 0);
  return gram + reduction + 14 * 4 * n + std::min(dofs * perRow, m * perRow + 2 * m * m * dofs);
}

}  // namespace Kairos::Details

#endif
