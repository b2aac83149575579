// Sums whose bits do not depend on the order of their terms, nor on which rank has which.
#ifndef KAIROS_SUMS_HPP
#define KAIROS_SUMS_HPP

#include <cmath>

#include "core/Kairos_Ranks.hpp"

namespace Kairos::Details {

/// Collective. `visit(add)` calls `add(index, term)` for each of this rank's terms; it is called twice. Terms are cut
/// to multiples of 2⁻⁶¹ of their sum's largest, and added as integers. A sum with a term that is not finite is NaN.
template <class Visit>
std::vector<double> sumInAnyOrder(const Ranks &ranks, size_t count, const Visit &visit) {
  constexpr int64_t half = int64_t(1) << 31;  // two such parts leave room for 2³² terms
  std::vector<double> sums;
  std::vector<int64_t> parts;
  ranks.agree([&] { sums.resize(count), parts.resize(2 * count); });
  visit([&](size_t i, double term) { sums[i] = std::isnan(term) ? INFINITY : std::max(sums[i], std::abs(term)); });
  ranks.reduce(sums.data(), count, MPI_MAX);
  for (double &scale : sums)
    scale = std::isinf(scale) ? NAN : std::ldexp(1.0, 61 - std::ilogb(std::max(scale, 1e-280)));
  visit([&](size_t i, double term) {
    const auto whole = std::isnan(sums[i]) ? 0 : int64_t(term * sums[i]);
    parts[2 * i] += whole / half;
    parts[2 * i + 1] += whole % half;
  });
  ranks.reduce(parts.data(), parts.size(), MPI_SUM);
  for (size_t i = 0; i < count; i++) sums[i] = (double(parts[2 * i]) * half + double(parts[2 * i + 1])) / sums[i];
  return sums;
}

}  // namespace Kairos::Details

#endif
