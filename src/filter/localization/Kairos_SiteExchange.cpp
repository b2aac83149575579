// Finds the ranks that each site reaches, and sends it there.
#include "localization/Kairos_SiteExchange.hpp"

#include "localization/search/cpu/site_tree.h"

namespace Kairos::Details {
namespace {

struct SentSite {
  kairos_site site;
  int64_t id, globalIndex;
};

/// A tree of boxes over a rank's own sites, which finds those that reach a box of points.
class SiteTree {
 public:
  SiteTree(const Sites &sites, const kairos_geometry &geometry, double chord) : sites_(sites), geometry_(geometry) {
    kairos_box bounds = kairos_empty_box();
    for (const kairos_site &site : sites.sites) includePosition(bounds, site.position);
    bounds.chord = chord;

    std::vector<int32_t> groups;
    const kairos_sites arranged = arrangeSites(sites, geometry, bounds, chord, groups);
    if (!kairos_build_site_tree(tree_.get(), &arranged, CallScope::threads())) throw std::bad_alloc();
  }

  /// Calls visit(k) with the index of each site that may reach a point in the box.
  template <class Visit>
  void forSitesNear(const kairos_box &points, const Visit &visit) const {
    const auto leafFrom = [&](int64_t node) {
      return kairos_leaf_near(&geometry_, tree_->boxes, tree_->leaves, &points, node);
    };
    constexpr int64_t root = 1;
    for (int64_t node = leafFrom(root); node != 0; node = leafFrom(kairos_node_after(node))) {
      for (int s = 0; s < kairos_sites_in_leaf(tree_.get(), node); s++) {
        const int32_t k = tree_->contents[node - tree_->leaves].index[s];
        kairos_box box = kairos_empty_box();
        kairos_include_site(&box, sites_.sites[k].position, &sites_.reaches[sites_.sites[k].type]);
        if (kairos_is_near(&geometry_, &box, &points)) visit(k);
      }
    }
  }

 private:
  const Sites &sites_;
  const kairos_geometry &geometry_;
  kairos_site_tree storage_{};
  std::unique_ptr<kairos_site_tree, void (*)(kairos_site_tree *)> tree_{&storage_, kairos_free_site_tree};
};

/// Lists for each rank, in ascending order, the owned sites that reach its outline.
Ranks::ByRank<int32_t> whoNeeds(const Sites &owned, const kairos_geometry &geometry,
                                const std::vector<Outline> &outlines) {
  kairos_box allPoints = kairos_empty_box();
  for (const Outline &outline : outlines) {
    for (const kairos_box &box : outline) allPoints = kairos_joined(allPoints, &box);
  }
  const bool hasPoints = allPoints.low[0] <= allPoints.high[0];
  if (!hasPoints) return {};
  const SiteTree tree(owned, geometry, allPoints.chord);

  Ranks::ByRank<int32_t> needed;
  std::vector<int> lastRankOf(owned.sites.size(), -1);
  for (int rank = 0; rank < int(outlines.size()); rank++) {
    for (const kairos_box &box : outlines[rank]) {
      tree.forSitesNear(box, [&](int32_t k) {
        if (lastRankOf[k] != rank) needed[rank].push_back(k);
        lastRankOf[k] = rank;
      });
    }
  }
  for (auto &[rank, sites] : needed) std::sort(sites.begin(), sites.end());
  return needed;
}

/// Sorts the sites by their IDs, and throws if two have the same.
Sites sortedById(Sites sites) {
  const std::vector<int64_t> &ids = sites.ids;
  if (std::adjacent_find(ids.begin(), ids.end(), std::greater_equal<>()) == ids.end()) return sites;

  const auto idOf = [&](const kairos_site &site) { return ids[site.column]; };
  std::sort(sites.sites.begin(), sites.sites.end(), [&](const auto &a, const auto &b) { return idOf(a) < idOf(b); });
  const auto twice = std::adjacent_find(sites.sites.begin(), sites.sites.end(),
                                        [&](const auto &a, const auto &b) { return idOf(a) == idOf(b); });
  if (twice != sites.sites.end()) failObservation({0, idOf(*twice)}, "two observations have this ID");
  return sites;
}

}  // namespace

HaloSites exchangeSites(const Ranks &ranks, const kairos_geometry &geometry, const std::vector<Outline> &outlines,
                        Sites owned, bool sparing) {
  if (outlines.empty()) {
    Halo halo(ranks, int64_t(owned.sites.size()));
    return {sortedById(std::move(owned)), std::move(halo)};
  }

  Ranks::ByRank<int32_t> needed;
  Ranks::ByRank<SentSite> messages;
  const bool keepsOwn = ranks.agree([&] {
    needed = whoNeeds(owned, geometry, outlines);

    // A rank that needs most of its own sites keeps all of them at the start of its halo. Their rows then need no copy.
    const size_t own = needed.count(ranks.rank()) ? needed.at(ranks.rank()).size() : 0;
    const bool most = sparing ? own == owned.sites.size() : 2 * own > owned.sites.size();
    if (most) needed.erase(ranks.rank());

    for (const auto &[rank, sites] : needed) {
      std::vector<SentSite> &message = messages[rank];
      message.reserve(sites.size());
      for (const int32_t k : sites) message.push_back({owned.sites[k], owned.ids[k], owned.globalIndices[k]});
    }
    return most;
  });

  Sites near = keepsOwn ? std::move(owned) : Sites{{}, {}, {}, std::move(owned.reaches)};
  owned = Sites();
  messages = ranks.exchange(messages);

  return ranks.agree([&] {
    std::map<int, int64_t> counts;
    const auto leading = int64_t(near.sites.size());
    int64_t total = leading;
    for (const auto &[rank, message] : messages) {
      counts[rank] = int64_t(message.size());
      total += counts[rank];
    }
    requireLocalCount(total, "observations near its points");

    near.sites.reserve(total);
    near.ids.reserve(total);
    near.globalIndices.reserve(total);
    for (const auto &[rank, message] : messages) {
      for (const SentSite &sent : message) near.add(sent.site, sent.id, sent.globalIndex);
    }
    return HaloSites{sortedById(std::move(near)), Halo(ranks, leading, needed, counts)};
  });
}

}  // namespace Kairos::Details
