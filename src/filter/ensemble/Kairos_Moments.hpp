#ifndef KAIROS_MOMENTS_HPP
#define KAIROS_MOMENTS_HPP

#include "ensemble/Kairos_State.hpp"

namespace Kairos::Details {

/// Writes each row's mean and standard deviation, or NaN where it is masked, into fields of one member. Either may be
/// null.
void meanAndSpread(const StateField &field, int members, const StateField *mean, const StateField *spread);

/// Shifts each row to the center's value, and bounds it. Rows that are masked in either stay as they are.
void recenter(const StateField &field, int members, const StateField &center);

/// Throws unless `single` has the shapes of `ensemble`'s fields.
void requireAlike(const State &ensemble, const State &single, const char *name);

}  // namespace Kairos::Details

#endif
