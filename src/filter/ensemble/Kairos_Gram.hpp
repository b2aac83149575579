#ifndef KAIROS_GRAM_HPP
#define KAIROS_GRAM_HPP

#include "core/Kairos_Ranks.hpp"
#include "solver/solver.h"

namespace Kairos::Details {

/// Σ aaᵀ over the first `width` numbers of all ranks' rows whose `eligible` is not negative, as a full matrix on the
/// host. The first `members` numbers are of one magnitude, and the rest of another. The sum has the same bits in any
/// order, and so on any partition. Collective.
std::vector<double> gramOverRanks(const Ranks &ranks, const kairos_normalized &rows, const double *eligible,
                                  int members, int width);

}  // namespace Kairos::Details

#endif
