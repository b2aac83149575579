// Points are searched for in tiles, the leaves of their own tree. A tile's candidate sites are found and put in the
// order of their IDs once, and each of its points then sifts them in a vectorised loop.
#include "localization/Kairos_Search.hpp"

#include <sys/mman.h>

#include <atomic>
#include <memory>
#include <optional>

namespace Kairos::Details {
namespace {

constexpr int64_t pointsPerTile = 32, sitesPerLeaf = 16;
constexpr size_t boxesPerRank = 8;

BoxTree treeOf(const kairos_geometry &geometry, const Points &points) {
  const double general = kairos_chord(&geometry, points.generalCutoff);
  return {geometry, int64_t(points.positions.size()), pointsPerTile, [&](int64_t i) {
            return Box::around(points.positions[i],
                               points.cutoffs ? kairos_chord(&geometry, points.cutoffs[i]) : general);
          }};
}

/// A tree of sites. Those without a cutoff of their own reach no further than any point, which keeps the tree's choice
/// between horizontal and vertical splits in proportion.
class SiteIndex {
 public:
  SiteIndex(const kairos_geometry &geometry, const std::vector<Site> &sites, double shortestCutoff)
      : geometry_(geometry),
        sites_(sites),
        shortest_(kairos_chord(&geometry, shortestCutoff)),
        tree_(geometry, int64_t(sites.size()), sitesPerLeaf, [this](int64_t k) { return boxOf(k); }) {}

  template <class Visit>
  void forSitesNear(const Box &box, const Visit &visit) const {
    tree_.forItemsNear(box, [&](int32_t k) {
      if (boxOf(k).isNear(box, geometry_)) visit(k);
    });
  }

 private:
  Box boxOf(int64_t k) const {
    const Site &site = sites_[k];
    return Box::around(site.position, site.cutoff > 0 ? kairos_chord(&geometry_, site.cutoff) : shortest_);
  }

  const kairos_geometry &geometry_;
  const std::vector<Site> &sites_;
  double shortest_;
  BoxTree tree_;
};

std::vector<Site> fetchSites(const Ranks &ranks, const kairos_geometry &geometry, const BoxTree &tiles,
                             std::vector<Site> owned, double shortestCutoff) {
  if (ranks.size() == 1) return owned;
  const auto outlines = ranks.gather(tiles.outline<boxesPerRank>());
  Ranks::Mail<Site> mail;
  ranks.agree([&] {
    const SiteIndex index(geometry, owned, shortestCutoff);
    std::vector<int> lastSentTo(owned.size(), -1);
    for (int rank = 0; rank < ranks.size(); rank++) {
      for (const Box &box : outlines[rank]) {
        index.forSitesNear(box, [&](int32_t k) {
          if (std::exchange(lastSentTo[k], rank) != rank) mail[rank].push_back(owned[k]);
        });
      }
    }
  });
  owned = std::vector<Site>();
  mail = ranks.exchange(mail);
  ranks.agree([&] {
    for (const auto &parcel : mail) owned.insert(owned.end(), parcel.second.begin(), parcel.second.end());
  });
  return owned;
}

/// One thread's storage for a tile's candidates.
class Candidates {
 public:
  const kairos_candidates &collect(const kairos_geometry &geometry, const SiteIndex &index,
                                   const std::vector<Site> &sites, const Box &tile) {
    found_.clear();
    index.forSitesNear(tile, [&](int32_t k) { found_.push_back(k); });
    std::sort(found_.begin(), found_.end());
    const size_t count = found_.size();
    hits_.resize(count + 1);
    double **arrays[] = {&view_.position[0], &view_.position[1],   &view_.position[2],     &view_.position[3],
                         &view_.cutoff,      &view_.chord_squared, &view_.vertical_cutoff, &view_.reached,
                         &view_.squared,     &view_.ratio};
    numbers_.resize(std::size(arrays) * count);
    for (size_t a = 0; a < std::size(arrays); a++) *arrays[a] = numbers_.data() + a * count;
    view_.count = int64_t(count);
    view_.column = found_.data();
    view_.hits = hits_.data();
    for (size_t c = 0; c < count; c++) {
      const Site &site = sites[found_[c]];
      for (int axis = 0; axis < 4; axis++) view_.position[axis][c] = site.position[axis];
      const double chord = site.cutoff > 0 ? kairos_chord(&geometry, site.cutoff) : 0;
      view_.cutoff[c] = site.cutoff;
      view_.chord_squared[c] = chord * chord;
      view_.vertical_cutoff[c] = site.verticalCutoff;
      view_.reached[c] = 0;
    }
    return view_;
  }

 private:
  std::vector<int32_t> found_, hits_;
  std::vector<double> numbers_;
  kairos_candidates view_{};
};

/// Q is new in most cycles, and faulting it in by small pages costs as much as filling it.
template <class T>
void askForHugePages([[maybe_unused]] const HostArray<T> &array) {
#ifdef MADV_HUGEPAGE
  constexpr size_t page = size_t(2) << 20;
  void *start = array.data();
  size_t bytes = array.size() * sizeof(T);
  if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

/// Counts, then fills, so that the matrix is allocated once and at its final size.
Neighbors weigh(const kairos_geometry &geometry, const Points &points, const BoxTree &tiles, std::vector<Site> sites,
                double shortestCutoff) {
  requireLocalCount(sites.size(), "observations near its points");
  const auto byId = [](const Site &a, const Site &b) { return a.id < b.id; };
  if (!std::is_sorted(sites.begin(), sites.end(), byId)) std::sort(sites.begin(), sites.end(), byId);
  const SiteIndex index(geometry, sites, shortestCutoff);
  const auto forTiles = [&](const char *label, const auto &work) {
    hostKernel(label, tiles.leaves(), 8, [&](int, int64_t begin, int64_t end) {
      Candidates storage;
      for (int64_t tile = begin; tile < end; tile++)
        work(tile, storage.collect(geometry, index, sites, tiles.leafBox(tile)));
    });
  };

  HostMatrix matrix;
  matrix.offsets = allocate<HostArray<size_t>>("Kairos::Q::offsets", points.positions.size() + 1);
  size_t *offsets = matrix.offsets.data();
  std::vector<std::atomic<bool>> reached(sites.size());
  forTiles("Kairos::countNeighbors", [&](int64_t tile, const kairos_candidates &near) {
    tiles.forItems(tile, [&](int32_t i) {
      offsets[i + 1] = kairos_count_near(&geometry, &near, points.positions[i].data(), points.cutoff(i));
    });
    for (int64_t c = 0; c < near.count; c++) {
      if (near.reached[c] > 0) reached[near.column[c]].store(true, std::memory_order_relaxed);
    }
  });
  offsets[0] = 0;
  std::partial_sum(offsets, offsets + matrix.offsets.size(), offsets);
  std::vector<int32_t> columnOf(sites.size() + 1);
  for (size_t k = 0; k < sites.size(); k++) columnOf[k + 1] = columnOf[k] + reached[k];

  matrix.allocateEntries(offsets[points.positions.size()]);
  askForHugePages(matrix.columns);
  askForHugePages(matrix.values);
  forTiles("Kairos::weighNeighbors", [&](int64_t tile, const kairos_candidates &near) {
    for (int64_t c = 0; c < near.count; c++) near.column[c] = columnOf[near.column[c]];
    tiles.forItems(tile, [&](int32_t i) {
      kairos_weigh_near(&geometry, &near, points.positions[i].data(), points.cutoff(i),
                        matrix.columns.data() + offsets[i], matrix.values.data() + offsets[i]);
    });
  });
  for (size_t k = 0; k < sites.size(); k++) sites[columnOf[k]] = reached[k] ? sites[k] : sites[columnOf[k]];
  sites.resize(columnOf.back());
  return {matrix, std::move(sites)};
}

}  // namespace

MapPtr Neighbors::columnMap(const Map &like) const {
  std::vector<int64_t> indices;
  ranksOf(like).agree([&] {
    indices.reserve(sites.size());
    for (const Site &site : sites) indices.push_back(site.globalIndex);
  });
  return listedMap(like, indices);
}

Neighbors findNeighbors(const Ranks &ranks, const kairos_geometry &geometry, const Points &points,
                        std::vector<Site> owned) {
  std::optional<BoxTree> tiles;
  double shortest = std::numeric_limits<double>::max();
  ranks.agree([&] {
    tiles = treeOf(geometry, points);
    for (size_t i = 0; i < points.positions.size(); i++) shortest = std::min(shortest, points.cutoff(i));
  });
  shortest = ranks.reduced(shortest, MPI_MIN);
  std::vector<Site> sites = fetchSites(ranks, geometry, *tiles, std::move(owned), shortest);
  Neighbors neighbors;
  ranks.agree([&] { neighbors = weigh(geometry, points, *tiles, std::move(sites), shortest); });
  return neighbors;
}

}  // namespace Kairos::Details
