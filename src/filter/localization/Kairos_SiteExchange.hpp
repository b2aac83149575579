#ifndef KAIROS_SITEEXCHANGE_HPP
#define KAIROS_SITEEXCHANGE_HPP

#include "core/Kairos_Halo.hpp"
#include "localization/Kairos_Tiles.hpp"

namespace Kairos::Details {

struct HaloSites {
  Sites sites;  ///< in ascending ID; a site's column is its entry in the halo
  Halo halo;
};

/// Sends each site to the ranks whose outline is within its reach. `outlines` has every rank's, or on a single rank
/// none. Collective.
HaloSites exchangeSites(const Ranks &ranks, const kairos_geometry &geometry, const std::vector<Outline> &outlines,
                        Sites owned);

}  // namespace Kairos::Details

#endif
