// Huber's weights for the observations.
#ifndef KAIROS_ROBUST_HPP
#define KAIROS_ROBUST_HPP

#include "analysis/Kairos_SiteAnalysis.hpp"

namespace Kairos::Details {

/// Collective. With a `Huber Threshold` κ, raises each r in the screening to r·max(1, |u|/κ), where u is the departure
/// of the analysis with those variances, over the original √r.
void weighRobustly(const Task &task, const PointFigures &points, const Problem &problem);

}  // namespace Kairos::Details

#endif
