#ifndef KAIROS_EIGEN_HPP
#define KAIROS_EIGEN_HPP

#include "solver/solver.h"

namespace Kairos::Details {

/// The textbook LETKF, for batches in the memory of Trilinos' execution space.
kairos_solver *makeEigenSolver(bool forceJacobi);

}  // namespace Kairos::Details

#endif
