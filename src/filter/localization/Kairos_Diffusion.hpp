#ifndef KAIROS_DIFFUSION_HPP
#define KAIROS_DIFFUSION_HPP

#include "localization/Kairos_GeometricLocalizer.hpp"

namespace Kairos::Details {

/// du/dt = Σ rate·(u at the neighbour − u) at each of a rank's points, as CSR with global indices.
struct Diffusion {
  std::vector<int64_t> points, offsets, neighbors;
  std::vector<double> rates;
};

/// Puts each site's heat on its nearest point and lets it spread for one unit of time. `near` holds distances; heat
/// that leaves its pattern is dropped. Returns the heat at each entry of `near`, as a share of what remains at the
/// site. Collective.
std::vector<double> spreadHeat(const Diffusion &diffusion, const Map &allPoints, const MapPtr &sites,
                               const Neighbors &near);

}  // namespace Kairos::Details

#endif
