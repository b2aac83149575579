#ifndef KAIROS_REFERENCES_HPP
#define KAIROS_REFERENCES_HPP

#include "core/Kairos_Kernels.hpp"
#include "core/Kairos_Ranks.hpp"
#include "localization/Kairos_Lattice.hpp"

namespace Kairos::Details {

/// The nodes of a Lattice that a rank's points need, and how each point's weights follow from theirs. The points are
/// listed in compact blocks, whose references' weights fit in memory together. A node on the border of several blocks
/// or ranks is a reference of each.
class References {
 public:
  struct Block {
    int64_t first, count;  ///< in the list of points
    int64_t firstReference, references;
  };

  /// Collective. Returns the references as points for a localizer, in `embedded`.
  References(const Ranks &ranks, const PointSet &given, const LocalizationSettings &settings, double share, int members,
             const std::vector<double> *givenLevels, Points &embedded);

  /// Collective. Whether they are clearly fewer than the points, over all ranks.
  bool saveWork(const Ranks &ranks) const;
  int members() const { return members_; }
  int64_t count() const { return int64_t(nodes_.size()); }
  const std::vector<Block> &blocks() const { return blocks_; }
  int corners() const { return corners_; }
  /// The list of points; and for each in turn its corners' coefficients, and their references within its block. These
  /// ascend as their nodes do. The arrays are in Trilinos' memory.
  const int32_t *points() const { return points_.data(); }
  const double *coefficients() const { return coefficients_.data(); }
  const int32_t *references() const { return references_.data(); }

  /// Collective. Gives each reference the value of the nearest point on any rank; of equally near ones, the greatest.
  std::vector<double> ofNearest(const Ranks &ranks, const std::vector<double> &values) const;

 private:
  void listPoints(const Lattice &lattice, const std::vector<Position> &steps);

  int members_, corners_ = 0;
  std::vector<Block> blocks_;
  std::vector<Lattice::Node> nodes_;
  HostArray<int32_t> hostPoints_, hostReferences_;
  HostArray<double> hostCoefficients_;
  Array<int32_t> points_, references_;
  Array<double> coefficients_;
};

}  // namespace Kairos::Details

#endif
