// Sends each observation's site to the ranks whose points it may reach.
#ifndef KAIROS_SITEEXCHANGE_HPP
#define KAIROS_SITEEXCHANGE_HPP

#include "core/Kairos_Halo.hpp"
#include "localization/Kairos_Tiles.hpp"

namespace Kairos::Details {

/// The sites near a rank's points, and the halo that fetches their observations.
struct HaloSites {
  Sites sites;  ///< They are in ascending ID. A site's `column` is its entry in the halo.
  Halo halo;
};

/// Sends each site to the ranks whose outline it reaches. `outlines` has one for each rank. A single rank may pass
/// none, and then keeps all sites. A rank that needs most of its own sites keeps all of them too, but with `sparing`
/// only if it needs them all. Collective.
HaloSites exchangeSites(const Ranks &ranks, const kairos_geometry &geometry, const std::vector<Outline> &outlines,
                        Sites owned, bool sparing);

}  // namespace Kairos::Details

#endif
