#ifndef KAIROS_IMPACTS_HPP
#define KAIROS_IMPACTS_HPP

#include "analysis/Kairos_SiteAnalysis.hpp"

namespace Kairos::Details {

/// Collective: the ensemble forecast sensitivity to each of this rank's observations (Kalnay and others, 2012),
///
///   δ/√(m−1) · Σ q·(sa·v) over the points,   v = Σ (a row's forecast anomalies)·(its sensitivity) over a point's rows,
///
/// where sa is its analysed s. The task's groups have the forecast's fields. Its screening's rows are used up.
std::vector<double> findImpacts(Task &task, const Problem &problem, const State &sensitivity);

}  // namespace Kairos::Details

#endif
