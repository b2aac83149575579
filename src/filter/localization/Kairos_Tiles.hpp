// Arranges a rank's points and the sites in the form that search/search.h takes.
#ifndef KAIROS_TILES_HPP
#define KAIROS_TILES_HPP

#include "localization/Kairos_Coordinates.hpp"
#include "localization/search/search.h"

namespace Kairos::Details {

/// A few boxes that cover a rank's points.
using Outline = std::array<kairos_box, 32>;

/// Widens a box to include a position. Unlike kairos_include_point, it ignores a height that is NaN.
inline void includePosition(kairos_box &box, const double *position) {
  for (int axis = 0; axis < 4; axis++) {
    box.low[axis] = kairos_least(position[axis], box.low[axis]);
    box.high[axis] = kairos_greatest(position[axis], box.high[axis]);
  }
}

/// A rank's points, divided into tiles of neighbours for the search. It is kept when the sites change. All calls are
/// local.
class Tiles {
 public:
  explicit Tiles(Points points);

  const kairos_geometry &geometry() const { return points_.geometry; }
  kairos_points view() const;
  /// Makes the request for the rows of `count` points from `first` on. The caller must add its arrays.
  kairos_row_request requestFor(int64_t first, int64_t count) const;
  Outline outline() const;
  /// Gives the points of one tile in every `step`.
  Points sample(int64_t step) const;
  /// Describes the sites for a search around these points. `groups` gets an entry for each type, and must outlive the
  /// result.
  kairos_sites arrange(const Sites &sites, std::vector<int32_t> &groups) const;

 private:
  Points points_;
  kairos_box bounds_ = kairos_empty_box();  // It leaves out the heights that are NaN.
  double shortestChord_ = INFINITY;
  std::vector<int32_t> order_, starts_, firstOfBlock_;
};

/// Does what Tiles::arrange does, for any points within `bounds` whose cutoffs are at least `shortestChord`.
kairos_sites arrangeSites(const Sites &sites, const kairos_geometry &geometry, const kairos_box &bounds,
                          double shortestChord, std::vector<int32_t> &groups);

}  // namespace Kairos::Details

#endif
