// The flops behind the rate that the timings report.
#ifndef KAIROS_FLOPS_HPP
#define KAIROS_FLOPS_HPP

#include <algorithm>

#include "method/Kairos_Use.hpp"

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

/// That of multiplying the use's fields, if it has any, by their weights.
inline double flopsOfApplying(const Anomalies &anomalies, const Use &use) {
  double rows = 0;
  if (!use.updatedFields()) return 0;
  for (const auto &[types, fields] : *use.updatedFields()) {
    for (const StateField &field : fields) rows += double(field.points) * double(field.rows.dofs);
  }
  return 2 * rows * anomalies.sizes.inputs() * anomalies.sizes.members;
}

}  // namespace Kairos::Details

#endif
