// Team-parallel kernels. On a device a team is Kokkos'; on the host it is one of Kairos' threads.
#ifndef KAIROS_TEAMS_HPP
#define KAIROS_TEAMS_HPP

#include "core/Kairos_Kernels.hpp"

namespace Kairos::Details {

using DeviceTeam = Kokkos::TeamPolicy<Space>::member_type;

struct HostTeam {
  KOKKOS_INLINE_FUNCTION void team_barrier() const {}
};

using Team = std::conditional_t<onHost, HostTeam, DeviceTeam>;

/// Shares body(0 … count) among the team, and waits for all of it.
template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void teamFor(const HostTeam &, int count, const Body &body) {
  for (int i = 0; i < count; i++) body(i);
}

template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void teamFor(const DeviceTeam &team, int count, const Body &body) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count), body);
  team.team_barrier();
}

/// The same for body(row, column), with columns fastest.
template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void teamFor(const HostTeam &, int rows, int columns, const Body &body) {
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < columns; j++) body(i, j);
  }
}

template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void teamFor(const DeviceTeam &team, int rows, int columns, const Body &body) {
  teamFor(team, rows * columns, [&](int entry) { body(entry / columns, entry % columns); });
}

/// How many teams run at once, each with `bytes` of workspace of its own.
inline int teamSlots(size_t bytes) {
  constexpr size_t deviceBudget = size_t(128) << 20, mostTeams = 2048;
  return onHost ? CallScope::threads() : int(std::clamp<size_t>(deviceBudget / (bytes + 1), 1, mostTeams));
}

template <class Body>
struct TeamLoop {
  Body body;
  int64_t count;
  KOKKOS_INLINE_FUNCTION void operator()(const DeviceTeam &team) const {
    for (int64_t i = team.league_rank(); i < count; i += team.league_size()) {
      body(team, team.league_rank(), i);
      team.team_barrier();
    }
  }
};

/// Calls body(team, slot, i) for each i below `count`; no two teams have the same slot at once.
template <class Body>
void forEachTeam(const char *label, int slots, int64_t count, const Body &body) {
  if constexpr (onHost) {
    const int64_t grain = std::clamp<int64_t>(count / (16 * int64_t(slots)), 1, 64);
    hostKernel(label, count, grain, [&](int thread, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; i++) body(HostTeam(), thread, i);
    });
  } else if (count > 0) {
    const Kokkos::TeamPolicy<Space> policy(int(std::min<int64_t>(slots, count)), Kokkos::AUTO);
    Kokkos::parallel_for(label, policy, TeamLoop<Body>{body, count});
  }
}

}  // namespace Kairos::Details

#endif
