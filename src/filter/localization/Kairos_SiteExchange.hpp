// Which sites a rank's points need, and where they come from.
#ifndef KAIROS_SITEEXCHANGE_HPP
#define KAIROS_SITEEXCHANGE_HPP

#include "core/Kairos_Halo.hpp"
#include "localization/Kairos_Tiles.hpp"

namespace Kairos::Details {

struct HaloSites {
  Sites sites;  ///< in ascending ID; a site's column is its entry in the halo
  Halo halo;
};

/// Sends each site to the ranks whose outline is within its reach. `outlines` has every rank's; a single rank that has
/// none keeps all sites. Unless it is `sparing`, so does a rank that needs most of its own. Collective.
HaloSites exchangeSites(const Ranks &ranks, const kairos_geometry &geometry, const std::vector<Outline> &outlines,
                        Sites owned, bool sparing);

}  // namespace Kairos::Details

#endif
