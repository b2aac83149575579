// MPI, which is the caller's, and Kokkos, which may be.
#ifndef KAIROS_RUNTIME_HPP
#define KAIROS_RUNTIME_HPP

#include "core/Kairos_Ranks.hpp"
#include "guard.hpp"

namespace Kairos::Details {

bool runsMpi();
void requireMpi();
/// MPI and Kokkos must both be running.
void requireRuntime();
bool runtimeIsUp() noexcept;

/// Starts Kokkos, unless somebody has, on this rank's share of its node; MPI_Finalize then ends it. Collective.
void startKokkos(const Ranks &ranks);

/// For a handle that holds Kokkos' memory, which is left to the process' end if it can no longer be freed.
template <class Handle>
void destroyIfPossible(Handle **handle) noexcept {
  if (runtimeIsUp()) destroy(handle);
  if (handle) *handle = nullptr;
}

}  // namespace Kairos::Details

#endif
