#ifndef KAIROS_ROTATION_HPP
#define KAIROS_ROTATION_HPP

#include <cstdint>
#include <vector>

namespace Kairos::Details {

/// An orthogonal matrix that keeps the mean, drawn uniformly, laid out as in a TransformArray. It depends on its
/// arguments alone, so every rank draws the same.
std::vector<double> randomRotation(int members, int seed, int64_t cycle);

}  // namespace Kairos::Details

#endif
