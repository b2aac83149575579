#include "localization/Kairos_References.hpp"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "localization/Kairos_Tiles.hpp"
#include "solver/solver.h"

namespace Kairos::Details {
namespace {

using Node = Lattice::Node;

constexpr int64_t blockBytes = int64_t(onHost ? 256 : 512) << 20;  // of weights

/// Along a curve through boxes of a few cells, which are longer on the first axis, as the state's rows mostly run along
/// it. Within a box the points keep their order.
std::vector<uint64_t> compactOrder(const std::vector<Position> &steps, kairos_curve &curve) {
  kairos_box bounds = kairos_empty_box();
  for (const Position &place : steps) includePosition(bounds, place.data());
  const auto count = int64_t(steps.size());
  const kairos_geometry open{0, 3, {INFINITY, INFINITY, INFINITY}, KAIROS_TAPER_BOXCAR, 0, 1};
  bounds.low[0] /= 4, bounds.high[0] /= 4;
  curve = kairos_curve_over(&open, &bounds, 0, 8, 8, count);
  std::vector<uint64_t> keys(count), spare(count);
  hostKernel("Kairos::References::order", count, 8 * loopGrain, [&](int, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
      const Position place{steps[i][0] / 4, steps[i][1], steps[i][2], steps[i][3]};
      keys[i] = kairos_key(&curve, place.data(), 0, i);
    }
  });
  return kairos_sort_keys(keys.data(), spare.data(), count, curve.index_bits) == keys.data() ? std::move(keys)
                                                                                             : std::move(spare);
}

/// Numbers a block's nodes as they are met.
class NodeNumbers {
 public:
  int32_t of(const Node &node) { return numbers_.try_emplace(node, int32_t(numbers_.size())).first->second; }
  int64_t count() const { return int64_t(numbers_.size()); }

  /// Appends the nodes in ascending order, renumbers `references` to suit, and starts anew.
  void finish(std::vector<Node> &nodes, int32_t *references, int64_t count) {
    std::vector<std::pair<Node, int32_t>> sorted(numbers_.begin(), numbers_.end());
    std::sort(sorted.begin(), sorted.end());
    std::vector<int32_t> places(sorted.size());
    for (size_t r = 0; r < sorted.size(); r++) places[sorted[r].second] = int32_t(r), nodes.push_back(sorted[r].first);
    for (int64_t e = 0; e < count; e++) references[e] = places[references[e]];
    numbers_.clear();
  }

 private:
  std::unordered_map<Node, int32_t, NodeHash> numbers_;
};

double shortestCutoff(const Points &points, const LocalizationSettings &settings) {
  double shortest = points.cutoffs.empty() && !points.positions.empty() ? points.general.distance : INFINITY;
  for (const kairos_cutoff &cutoff : points.cutoffs) shortest = std::min(shortest, cutoff.distance);
  for (const auto &[name, type] : settings.types) shortest = std::min(shortest, type.horizontal.value_or(INFINITY));
  return shortest;
}

/// The heights of all ranks' points, if they are few; or else none.
std::vector<double> commonLevels(const Ranks &ranks, const Points &points) {
  constexpr size_t many = 256;
  using Levels = std::array<double, many>;
  const auto include = [](std::set<double> &levels, double height) {
    if (levels.size() < many && !std::isnan(height)) levels.insert(height);
  };
  const auto each = ranks.gather(ranks.agree([&] {
    std::set<double> levels;
    for (const Position &position : points.positions) include(levels, position[KAIROS_HEIGHT]);
    Levels mine;
    std::fill(std::copy(levels.begin(), levels.end(), mine.begin()), mine.end(), NAN);
    return mine;
  }));
  return ranks.agree([&] {
    std::set<double> levels;
    for (const Levels &some : each) {
      for (const double height : some) include(levels, height);
    }
    return points.geometry.vertical && levels.size() < many ? std::vector(levels.begin(), levels.end())
                                                            : std::vector<double>();
  });
}

/// The rank that compares what all others have for a node.
int rankOf(const Ranks &ranks, const Node &node) { return int(NodeHash()(node) % ranks.size()); }

}  // namespace

References::References(const Ranks &ranks, const PointSet &given, const LocalizationSettings &settings, double share,
                       int members, const std::vector<double> *givenLevels, Points &embedded)
    : members_(members) {
  embedded = ranks.agree([&] { return embedPoints(given, settings); });
  const double cutoff = ranks.reduced(shortestCutoff(embedded, settings), MPI_MIN);
  const std::vector<double> levels = givenLevels ? std::vector<double>() : commonLevels(ranks, embedded);
  const bool ownCutoffs = ranks.any(!given.cutoffs.empty());
  std::vector<double> cutoffs = ranks.agree([&] {
    const Lattice lattice(embedded.geometry, share * cutoff, share * embedded.shortestVerticalCutoff, levels);
    std::vector<Position> steps = std::move(embedded.positions);
    for (size_t i = 0; i < steps.size(); i++)
      steps[i] = lattice.stepsTo(&given.places.coordinates[i * given.places.axes], steps[i][KAIROS_HEIGHT]);
    listPoints(lattice, steps);
    embedded.positions.resize(nodes_.size());
    std::transform(nodes_.begin(), nodes_.end(), embedded.positions.begin(),
                   [&](const Node &node) { return lattice.positionOf(node); });
    embedded.cutoffs.assign(ownCutoffs ? nodes_.size() : 0, {});
    return ownCutoffs && given.cutoffs.empty() ? std::vector(steps.size(), embedded.general.distance) : given.cutoffs;
  });
  if (!ownCutoffs) return;
  cutoffs = ofNearest(ranks, cutoffs);
  for (size_t r = 0; r < cutoffs.size(); r++) embedded.cutoffs[r] = kairos_cutoff_of(&embedded.geometry, cutoffs[r]);
}

void References::listPoints(const Lattice &lattice, const std::vector<Position> &steps) {
  const auto count = int64_t(steps.size());
  const int corners = corners_ = lattice.corners();
  const int64_t most =
      std::max<int64_t>(4 * corners, blockBytes / (int64_t(sizeof(double)) * members_ * (members_ + 1)));
  kairos_curve curve;
  const std::vector<uint64_t> order = compactOrder(steps, curve);
  hostPoints_ = allocate<HostArray<int32_t>>("Kairos::References::points", count);
  hostReferences_ = allocate<HostArray<int32_t>>("Kairos::References::references", count * corners);
  hostCoefficients_ = allocate<HostArray<double>>("Kairos::References::coefficients", count * corners);

  NodeNumbers numbers;
  std::array<Lattice::Corner, KAIROS_MAX_CORNERS> cell{}, before{};
  for (int64_t first = 0, end = 0; first < count; first = end) {
    for (; end < count && numbers.count() + corners <= most; end++, std::swap(cell, before)) {
      lattice.cornersAround(steps[hostPoints_[end] = int32_t(kairos_index_in(&curve, order[end]))], cell.data());
      for (int64_t c = 0, e = end * corners; c < corners; c++, e++) {
        hostReferences_[e] =
            end > first && cell[c].node == before[c].node ? hostReferences_[e - corners] : numbers.of(cell[c].node);
        hostCoefficients_[e] = cell[c].coefficient;
      }
    }
    blocks_.push_back({first, end - first, this->count(), numbers.count()});
    numbers.finish(nodes_, &hostReferences_[first * corners], (end - first) * corners);
  }
  requireLocalCount(this->count(), "references for Localization/Weight Spacing");
  points_ = onDevice("Kairos::References::points", hostPoints_);
  references_ = onDevice("Kairos::References::references", hostReferences_);
  coefficients_ = onDevice("Kairos::References::coefficients", hostCoefficients_);
}

bool References::saveWork(const Ranks &ranks) const {
  const auto met = ranks.exchange(ranks.agree([&] {
    Ranks::ByRank<Node> outgoing;
    for (const Node &node : nodes_) outgoing[rankOf(ranks, node)].push_back(node);
    return outgoing;
  }));
  const int64_t nodes = ranks.agree([&] {
    std::unordered_set<Node, NodeHash> distinct;
    for (const auto &[rank, some] : met) distinct.insert(some.begin(), some.end());
    return int64_t(distinct.size());
  });
  return ranks.reduced(2 * int64_t(hostPoints_.size()) - 3 * nodes, MPI_SUM) > 0;
}

std::vector<double> References::ofNearest(const Ranks &ranks, const std::vector<double> &values) const {
  using Nearness = std::array<double, 2>;  // a point's coefficient, and its value
  struct Offer {
    Node node;
    Nearness nearness;
  };
  const auto offers = ranks.exchange(ranks.agree([&] {
    std::vector<Nearness> nearest(nodes_.size());
    for (const Block &block : blocks_) {
      for (int64_t e = block.first * corners_; e < (block.first + block.count) * corners_; e++) {
        Nearness &best = nearest[block.firstReference + hostReferences_[e]];
        best = std::max(best, {hostCoefficients_[e], values[hostPoints_[e / corners_]]});
      }
    }
    Ranks::ByRank<Offer> outgoing;
    for (size_t r = 0; r < nodes_.size(); r++) outgoing[rankOf(ranks, nodes_[r])].push_back({nodes_[r], nearest[r]});
    return outgoing;
  }));
  const auto answers = ranks.exchange(ranks.agree([&] {
    std::unordered_map<Node, Nearness, NodeHash> best;
    for (const auto &[rank, some] : offers) {
      for (const Offer &offer : some) best[offer.node] = std::max(best[offer.node], offer.nearness);
    }
    Ranks::ByRank<double> outgoing;
    for (const auto &[rank, some] : offers) {
      for (const Offer &offer : some) outgoing[rank].push_back(best[offer.node][1]);
    }
    return outgoing;
  }));
  return ranks.agree([&] {
    std::map<int, size_t> taken;
    std::vector<double> result;
    for (const Node &node : nodes_) result.push_back(answers.at(rankOf(ranks, node))[taken[rankOf(ranks, node)]++]);
    return result;
  });
}

}  // namespace Kairos::Details
