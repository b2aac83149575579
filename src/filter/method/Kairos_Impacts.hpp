// The ensemble forecast sensitivity to observations (after Kalnay and others, 2012).
#ifndef KAIROS_IMPACTS_HPP
#define KAIROS_IMPACTS_HPP

#include "method/Kairos_Placement.hpp"
#include "method/Kairos_Sensitivity.hpp"

namespace Kairos::Details {

/// Collective, once the placement has solved the job with `sensitivity` for its use. The mean's weights are a sum over
/// the observations, and so is v·w. This returns each of this rank's observations' terms in it:
///
///   Σ q·δ·(s·T⁻¹v)/√(n − 1) over the places where weights were solved.
std::vector<double> findImpacts(const Job &job, Placement &placement, const Sensitivity &sensitivity);

}  // namespace Kairos::Details

#endif
