// The places where weights are solved, with `Weight Spacing`. All of it is local.
#ifndef KAIROS_LATTICE_HPP
#define KAIROS_LATTICE_HPP

#include "localization/Kairos_Coordinates.hpp"
#include "solver/lattice/stencils.h"

namespace Kairos::Details {

/// Nodes no further apart than a horizontal spacing, in layers that are a vertical spacing apart. On a plane they are
/// at the multiples of the spacing, shortened to fit any period. On the sphere they lie on parallels, each with as few
/// as it needs. The words are those of stencils.h.
class Lattice {
 public:
  /// Counted along each horizontal axis; on the sphere, along its parallel and then from the south pole.
  using Node = std::array<int64_t, 3>;
  /// Those between which heights are interpolated have consecutive numbers.
  using Layer = int64_t;

  /// The second of four nodes or layers, and the share.
  struct Bracket {
    int64_t lower;
    double share;
  };
  struct Place {
    double along;  ///< in spacings; on the sphere, in those of the equator
    std::array<Bracket, 2> across;
  };
  struct Line {
    std::array<Node, KAIROS_STENCIL> nodes;  ///< all the same, if the share is 0
    double share;
  };

  struct Spacings {
    double horizontal, vertical;
    bool logarithmic;
  };

  /// `levels` are vertical coordinates at which many points lie. Where they are sparse, each is a layer of its own.
  Lattice(const kairos_geometry &geometry, const Spacings &spacings, const std::vector<double> &levels);

  const kairos_geometry &geometry() const { return geometry_; }
  int lines() const { return 1 << 2 * (geometry_.axes - 1); }

  Place placeOf(const double *coordinates) const;
  /// One of the lines around a place. Along an axis that is not `spanned`, the place's share is 0, and every line is
  /// the one that counts.
  Line lineAround(const Place &place, int line, const std::array<bool, 2> &spanned) const;
  /// Of a vertical coordinate, which may be NaN.
  Bracket layersAround(double coordinate) const;
  Position positionOf(const Node &node, Layer layer) const;

 private:
  int64_t nodesOnParallel(int64_t parallel) const;
  double heightOf(double coordinate) const { return logarithmic_ ? std::log(coordinate) : coordinate; }

  kairos_geometry geometry_;
  bool logarithmic_;
  Position spacings_{}, counts_{};  // by axis; the latter is 0 where the axis does not close
  std::vector<double> ownLayers_;   // the heights of the levels that are layers
};

/// For a hash table whose keys are arrays of whole numbers.
struct ArrayHash {
  template <class Key>
  size_t operator()(const Key &key) const {
    uint64_t hash = 0;
    for (const auto number : key) {
      hash = (hash + uint64_t(number)) * 0x9E3779B97F4A7C15;
      hash ^= hash >> 29;
    }
    return hash;
  }
};

}  // namespace Kairos::Details

#endif
