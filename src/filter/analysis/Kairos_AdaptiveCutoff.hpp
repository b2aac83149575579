// The cutoff that tunes itself.
#ifndef KAIROS_ADAPTIVECUTOFF_HPP
#define KAIROS_ADAPTIVECUTOFF_HPP

#include "analysis/Kairos_CycleState.hpp"
#include "analysis/Kairos_SiteAnalysis.hpp"

namespace Kairos::Details {

/// Collective. The next cycle's cutoff: a step of Gauss and Newton's, in its logarithm, towards the one with which a
/// sample of the observations is best predicted from those at other sites.
std::optional<LearntCutoff> adaptCutoff(const Task &task, const PointFigures &points, const Problem &problem,
                                        const Cycle &cycle);

}  // namespace Kairos::Details

#endif
