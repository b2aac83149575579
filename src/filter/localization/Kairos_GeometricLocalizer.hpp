// The localizer that finds the rows of Q by a search among the sites' coordinates.
#ifndef KAIROS_GEOMETRICLOCALIZER_HPP
#define KAIROS_GEOMETRICLOCALIZER_HPP

#include "localization/Kairos_Localizer.hpp"
#include "localization/Kairos_SiteExchange.hpp"

namespace Kairos::Details {

/// All of a rank's rows of Q, on the host.
struct Neighbors {
  HostMatrix matrix;
  Sites sites;  ///< The sites that some row names. They are in ascending ID, which is also the order of the columns.

  MapPtr columnMap(const Map &like) const { return listedMap(like, sites.globalIndices); }
};

/// Finds each batch's rows among the halo's sites, and writes them to the memory in which the solver runs.
class GeometricLocalizer : public Localizer {
 public:
  /// Local. With `keepsRows`, a Q that fits one batch is found only once for the same sites.
  GeometricLocalizer(Points points, kairos_isa isa, bool keepsRows);

  /// Exchanges the sites. Nothing else may be called until it has succeeded. With `sparing`, the halo has only the
  /// sites that are near the points. Collective.
  void setSites(const Ranks &ranks, Sites owned, bool sparing = false);
  /// Gives up the sites, so that the next ones can reuse their memory.
  Sites releaseSites();

  Halo &halo() override { return near_->halo; }
  int64_t idOf(int32_t column) const override { return near_->sites.ids[column]; }
  int64_t expectedEntries() override;
  void countRows() override;
  const RowLengths &lengths() const override { return lengths_; }
  double greatestWeight() const override { return 1; }
  bool isStored() const override { return false; }
  void bringHere() override;
  void reserve(const std::vector<Batch> &batches) override;
  kairos_rows rows(const Batch &batch) override;

  /// Finds all rows at once. The localizer must not be used afterwards. Local.
  Neighbors writeOut();

 private:
  HostMatrix allRows(const Batch &all);

  Tiles tiles_;
  kairos_isa isa_;
  bool keepsRows_;
  std::vector<Outline> outlines_;
  std::optional<HaloSites> near_;
  std::vector<int32_t> groups_;
  RowLengths lengths_;

  std::shared_ptr<kairos_search> search_;
  std::optional<int> countedOn_;  // The card on which the search holds the present sites, if it does.
  int card_ = noCard;             // The card that the search was made for.
  std::optional<Batch> held_;     // The batch whose rows are in the arrays below.
  std::vector<size_t> hostOffsets_;
  Array<size_t> offsets_;
  Array<int32_t> columns_;
  Array<double> weights_;
  HostMatrix hostRows_;  // The search writes here if it cannot run on the kernels' device.
};

/// Finds all of a rank's rows of Q with a GeometricLocalizer. Collective.
Neighbors findNeighbors(const Ranks &ranks, Points points, Sites owned);

}  // namespace Kairos::Details

#endif
