// A team's matrix product, by KokkosBatched.
#ifndef KAIROS_PRODUCTS_HPP
#define KAIROS_PRODUCTS_HPP

#include <KokkosBatched_Gemm_Decl.hpp>
#include <KokkosBatched_Gemm_Serial_Impl.hpp>
#include <KokkosBatched_Gemm_Team_Impl.hpp>

#include "core/Kairos_Teams.hpp"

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

}  // namespace Kairos::Details

#endif
