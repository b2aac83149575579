// A team's matrix product, by KokkosBatched.
#ifndef KAIROS_PRODUCTS_HPP
#define KAIROS_PRODUCTS_HPP

#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#include <KokkosBatched_Gemm_Team_Impl.hpp>

#include "core/Kairos_Teams.hpp"
#include "solver/Kairos_Blas.hpp"

namespace Kairos::Details {

using Matrix = Kokkos::View<double **, Kokkos::LayoutStride, Device, Kokkos::MemoryUnmanaged>;

/// Rows that are `stride` apart.
KOKKOS_INLINE_FUNCTION Matrix matrixAt(const double *data, int rows, int columns, int stride) {
  return Matrix(const_cast<double *>(data), Kokkos::LayoutStride(rows, stride, columns, 1));
}

KOKKOS_INLINE_FUNCTION Matrix transposeAt(const double *data, int rows, int columns, int stride) {
  return Matrix(const_cast<double *>(data), Kokkos::LayoutStride(columns, 1, rows, stride));
}

/// c ← a·b + keep·c, with `keep` 0 or 1.
KOKKOS_INLINE_FUNCTION void multiply(const HostTeam &, const Matrix &a, const Matrix &b, double keep, const Matrix &c) {
  using namespace KokkosBatched;
  SerialGemm<Trans::NoTranspose, Trans::NoTranspose, Algo::Gemm::Blocked>::invoke(1.0, a, b, keep, c);
}

template <class Member>
KOKKOS_INLINE_FUNCTION void multiply(const Member &team, const Matrix &a, const Matrix &b, double keep,
                                     const Matrix &c) {
  using namespace KokkosBatched;
  TeamGemm<Member, Trans::NoTranspose, Trans::NoTranspose, Algo::Gemm::Unblocked>::invoke(team, 1.0, a, b, keep, c);
  team.team_barrier();
}

/// The same for a `c` stored by rows. On the host the BLAS takes all but tiny products, being several times faster; the
/// bits of a row may then depend on its place in `a`.
template <class Member>
KOKKOS_INLINE_FUNCTION void multiplyFast(const Member &team, const Matrix &a, const Matrix &b, double keep,
                                         const Matrix &c) {
  if constexpr (std::is_same_v<Member, HostTeam>) {
    const auto operand = [](const Matrix &x) {
      return BlasMatrix{x.data(), int(std::max(x.stride(0), x.stride(1))), x.stride(1) != 1};
    };
    if (a.size() * b.extent(1) >= 2000 && a.extent(0) > 2) {
      return blasMultiply(int(c.extent(0)), int(c.extent(1)), int(a.extent(1)), operand(a), operand(b), keep, c.data(),
                          int(c.stride(0)));
    }
  }
  multiply(team, a, b, keep, c);
}

}  // namespace Kairos::Details

#endif
