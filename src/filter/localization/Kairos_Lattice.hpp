// The places where weights are solved, with `Weight Spacing`. All of it is local.
#ifndef KAIROS_LATTICE_HPP
#define KAIROS_LATTICE_HPP

#include "localization/Kairos_Coordinates.hpp"

namespace Kairos::Details {

/// Nodes no further apart than a horizontal and a vertical spacing. On a plane they are at the multiples of the
/// spacing, shortened to fit any period. On the sphere they lie on parallels, each with as few as it needs.
class Lattice {
 public:
  /// Counted along the height, then along the horizontal axes from the last to the first.
  using Node = std::array<int64_t, 4>;
  struct Corner {
    Node node;
    double coefficient;
  };

  /// `levels` are all the heights that points have, in ascending order, or empty if those are many. Some of them serve
  /// in place of the multiples of the vertical spacing, unless that takes more.
  Lattice(const kairos_geometry &geometry, double spacing, double verticalSpacing, const std::vector<double> &levels);

  int corners() const { return 1 << (geometry_.axes + geometry_.vertical); }
  /// A place in steps of the spacing; on the sphere, in those of the equator. `height` is a Position's.
  Position stepsTo(const double *coordinates, double height) const;
  /// Those of the cell around a place, for multilinear interpolation. One whose coefficient is 0 repeats another's
  /// node.
  void cornersAround(const Position &steps, Corner *into) const;
  Position positionOf(const Node &node) const;

 private:
  double stepsUpTo(double height) const;
  int64_t nodesOnParallel(int64_t parallel) const;

  kairos_geometry geometry_;
  Position spacings_{}, counts_{};  // by axis; the latter is 0 where the axis does not close
  std::vector<double> levels_;
};

struct NodeHash {
  size_t operator()(const Lattice::Node &node) const;
};

}  // namespace Kairos::Details

#endif
