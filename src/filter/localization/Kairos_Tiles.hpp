#ifndef KAIROS_TILES_HPP
#define KAIROS_TILES_HPP

#include "localization/Kairos_Coordinates.hpp"
#include "localization/search/search.h"

namespace Kairos::Details {

/// A few boxes that cover a rank's points.
using Outline = std::array<kairos_box, 32>;

/// Unlike kairos_include_point, this passes over a height that is NaN.
inline void includePosition(kairos_box &box, const double *position) {
  for (int axis = 0; axis < 4; axis++) {
    box.low[axis] = kairos_least(position[axis], box.low[axis]);
    box.high[axis] = kairos_greatest(position[axis], box.high[axis]);
  }
}

/// A rank's points, arranged for the search. It lasts while the sites come and go. All calls are local.
class Tiles {
 public:
  explicit Tiles(Points points);

  const kairos_geometry &geometry() const { return points_.geometry; }
  kairos_points view() const;
  /// Without its arrays.
  kairos_row_request requestFor(int64_t first, int64_t count) const;
  Outline outline() const;
  /// `groups` gets an entry per type, and must last as long as the result.
  kairos_sites arrange(const Sites &sites, std::vector<int32_t> &groups) const;

 private:
  Points points_;
  kairos_box bounds_ = kairos_empty_box();  // of the heights that there are
  double shortestChord_ = INFINITY;
  std::vector<int32_t> order_, starts_, firstOfBlock_;
};

/// The same for sites anywhere within `bounds`, where points have a cutoff of at least `shortestChord`.
kairos_sites arrangeSites(const Sites &sites, const kairos_geometry &geometry, const kairos_box &bounds,
                          double shortestChord, std::vector<int32_t> &groups);

}  // namespace Kairos::Details

#endif
