#include "ensemble/Kairos_Rotation.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace Kairos::Details {
namespace {

/// The standard fixes the engine's sequence, but not that of std::normal_distribution.
double normal(std::mt19937_64 &engine) {
  const auto uniform = [&] { return (double(engine() >> 12) + 0.5) * 0x1p-52; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * M_PI * uniform());
}

/// Orthonormal rows, of which the first is constant and the others are random.
std::vector<double> randomBasis(size_t m, std::mt19937_64 &engine) {
  std::vector<double> basis(m * m, 1);
  for (size_t i = 0; i < m; i++) {
    double *row = &basis[i * m];
    for (size_t j = 0; i > 0 && j < m; j++) row[j] = normal(engine);
    for (size_t k = 0; k < 2 * i; k++) {  // Gram-Schmidt needs two passes to reach rounding level
      const double *earlier = &basis[k % i * m], overlap = std::inner_product(row, row + m, earlier, 0.0);
      for (size_t j = 0; j < m; j++) row[j] -= overlap * earlier[j];
    }
    const double length = std::sqrt(std::inner_product(row, row + m, row, 0.0));
    for (size_t j = 0; j < m; j++) row[j] /= length;
  }
  return basis;
}

}  // namespace

std::vector<double> randomRotation(int members, int seed, int64_t cycle) {
  std::seed_seq seeds{uint32_t(seed), uint32_t(cycle), uint32_t(cycle >> 32)};
  std::mt19937_64 engine(seeds);
  const size_t m = members;
  const std::vector<double> from = randomBasis(m, engine), to = randomBasis(m, engine);
  std::vector<double> rotation(m * (m + 1));
  for (size_t i = 0; i < m; i++) {
    for (size_t k = 0; k < m; k++) {
      for (size_t j = 0; j < m; j++) rotation[i * (m + 1) + j] += from[k * m + i] * to[k * m + j];
    }
  }
  return rotation;
}

}  // namespace Kairos::Details
