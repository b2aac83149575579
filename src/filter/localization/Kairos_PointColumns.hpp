// A rank's points, as columns among the nodes of a lattice. All of it is local.
#ifndef KAIROS_POINTCOLUMNS_HPP
#define KAIROS_POINTCOLUMNS_HPP

#include <unordered_map>

#include "localization/Kairos_Lattice.hpp"

namespace Kairos::Details {

/// Calls visit(layer) for each of the layers that count at a point.
template <class Visit>
void forLayersAround(int32_t lower, double share, const Visit &visit) {
  if (share == 0) return visit(lower);
  for (int k = 0; k < KAIROS_STENCIL; k++) visit(lower - 1 + k);
}

struct PointColumns {
  /// Of the points of the `runs`, whose coordinates are valid.
  PointColumns(const Lattice &lattice, const Places &given, const PointRuns &runs);

  struct Point {
    int32_t index;  ///< among the rank's
    int32_t column;
    int32_t layer;  ///< its lower one, in `layers`
    double share;
  };
  std::vector<Point> points;           ///< in ascending order
  std::vector<Lattice::Place> places;  ///< by column
  std::vector<Lattice::Layer> layers;  ///< all that count at some point, in ascending order
};

/// Numbers nodes as they are met.
class NodeNumbers {
 public:
  int32_t of(const Lattice::Node &node);
  const std::vector<Lattice::Node> &nodes() const { return nodes_; }

 private:
  std::unordered_map<Lattice::Node, int32_t, ArrayHash> numbers_;
  std::vector<Lattice::Node> nodes_;
};

}  // namespace Kairos::Details

#endif
