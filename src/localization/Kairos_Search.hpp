#ifndef KAIROS_SEARCH_HPP
#define KAIROS_SEARCH_HPP

#include "core/Kairos_TpetraAccess.hpp"
#include "localization/Kairos_BoxTree.hpp"

namespace Kairos::Details {

struct Points {
  std::vector<Position> positions;
  double generalCutoff = 0;
  const double *cutoffs = nullptr;  ///< per point, if not null

  double cutoff(int64_t point) const { return cutoffs ? cutoffs[point] : generalCutoff; }
};

struct Site {
  Position position;
  double cutoff;  ///< 0 where the point's holds
  double verticalCutoff;
  int64_t id, globalIndex;
};

struct Neighbors {
  HostMatrix matrix;        ///< this rank's points by `sites`
  std::vector<Site> sites;  ///< those of all ranks that some of its points reach, in ascending ID

  MapPtr columnMap(const Map &like) const;
};

/// Collective. A site is sent only to the ranks that have points near it.
Neighbors findNeighbors(const Ranks &ranks, const kairos_geometry &geometry, const Points &points,
                        std::vector<Site> owned);

}  // namespace Kairos::Details

#endif
