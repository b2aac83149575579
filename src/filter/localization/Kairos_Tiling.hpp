// Arranges a rank's columns into the segments and the tiles of stencils.h. All of it is local.
#ifndef KAIROS_TILING_HPP
#define KAIROS_TILING_HPP

#include "localization/Kairos_PointColumns.hpp"

namespace Kairos::Details {

/// What memory allows. No result depends on it.
struct LatticeLimits {
  int64_t references = 0;      ///< whose weights may be held at once
  int64_t mostReferences = 0;  ///< the same, where fewer would have most of them solved twice
  int64_t tilePoints = 0;

  bool operator==(const LatticeLimits &other) const {
    return references == other.references && mostReferences == other.mostReferences && tilePoints == other.tilePoints;
  }
  /// How many are to be held, with so many layers.
  int64_t referencesFor(int64_t layers) const;
};

/// The arrays of a kairos_stencils, on the host. The tiles sweep along the first axis in strips that are as wide as
/// memory allows, so that few nodes are needed again once they have been given up.
struct Tiling {
  Tiling(const Lattice &lattice, const PointColumns &columns, const LatticeLimits &limits);

  int64_t tiles() const { return int64_t(tileStarts.size()) - 1; }

  std::vector<int32_t> tileStarts{0}, segmentStarts{0}, nodes, columnStarts{0}, segmentOf, points, layerOf, byPoint;
  std::vector<double> along, across, upward;
  NodeNumbers numbers;
};

}  // namespace Kairos::Details

#endif
