#ifndef KAIROS_BOXTREE_HPP
#define KAIROS_BOXTREE_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/Kairos_Threads.hpp"
#include "localization/geometry.h"

namespace Kairos::Details {

using Position = std::array<double, 4>;

/// Bounds on some positions, and the longest chord that any of them reaches.
struct Box {
  static constexpr double far = std::numeric_limits<double>::infinity();
  Position low{far, far, far, far}, high{-far, -far, -far, -far};
  double reach = 0;

  void include(const Box &other) {
    for (int axis = 0; axis < 4; axis++) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    }
    reach = std::max(reach, other.reach);
  }

  /// A position without a height fills its whole column.
  static Box around(const Position &position, double reach) {
    Box box{position, position, reach};
    if (std::isnan(position[KAIROS_HEIGHT])) box.low[KAIROS_HEIGHT] = -far, box.high[KAIROS_HEIGHT] = far;
    return box;
  }

  /// False only if nothing in this box is within reach of anything in the other.
  bool isNear(const Box &other, const kairos_geometry &geometry) const {
    const auto gap = [&](int axis) { return std::max(low[axis] - other.high[axis], other.low[axis] - high[axis]); };
    if (low[0] > high[0] || other.low[0] > other.high[0] || gap(KAIROS_HEIGHT) > geometry.vertical_reach) return false;
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      const double spread = std::max(high[axis] - other.low[axis], other.high[axis] - low[axis]);
      const double least = std::max(0.0, std::min(gap(axis), geometry.periods[axis] - spread));
      squared += least * least;
    }
    const double limit = std::max(reach, other.reach);
    return squared <= limit * limit * (1 + 1e-12);
  }
};

/// A balanced k-d tree. Node 1 is the root, node n has the children 2n and 2n + 1, and all leaves are on one level.
class BoxTree {
 public:
  /// boxOf(i) is Box::around item i.
  template <class BoxOf>
  BoxTree(const kairos_geometry &geometry, int64_t count, int64_t leafSize, const BoxOf &boxOf)
      : geometry_(geometry), items_(count) {
    while (leaves_ * leafSize < count) leaves_ *= 2;
    for (int64_t i = 0; i < count; i++) items_[i].index = int32_t(i);
    for (int64_t nodes = 1; nodes < leaves_; nodes *= 2) {
      onThreads(nodes, 1 + nodes / 64, [&](int, int64_t begin, int64_t end) {
        for (int64_t n = begin; n < end; n++) split(n * (leaves_ / nodes), (n + 1) * (leaves_ / nodes), boxOf);
      });
    }
    boxes_.resize(2 * leaves_);
    onThreads(leaves_, 256, [&](int, int64_t begin, int64_t end) {
      for (int64_t leaf = begin; leaf < end; leaf++) {
        forItems(leaf, [&](int32_t i) { boxes_[leaves_ + leaf].include(boxOf(i)); });
      }
    });
    for (int64_t node = 2 * leaves_ - 1; node > 1; node--) boxes_[node / 2].include(boxes_[node]);
  }

  int64_t leaves() const { return leaves_; }
  const Box &leafBox(int64_t leaf) const { return boxes_[leaves_ + leaf]; }

  /// A few boxes that cover all items.
  template <size_t Count>
  std::array<Box, Count> outline() const {
    std::array<Box, Count> outline{};
    const int64_t nodes = std::min<int64_t>(Count, leaves_);
    std::copy_n(boxes_.begin() + nodes, nodes, outline.begin());
    return outline;
  }

  template <class Visit>
  void forItems(int64_t leaf, const Visit &visit) const {
    for (int64_t i = start(leaf), end = start(leaf + 1); i < end; i++) visit(items_[i].index);
  }

  /// Visits the items of every leaf that is near `box`.
  template <class Visit>
  void forItemsNear(const Box &box, const Visit &visit, int64_t node = 1) const {
    if (!boxes_[node].isNear(box, geometry_)) return;
    if (node >= leaves_) return forItems(node - leaves_, visit);
    forItemsNear(box, visit, 2 * node);
    forItemsNear(box, visit, 2 * node + 1);
  }

 private:
  struct Item {
    float key;  // the coordinate of the present split, from the node's corner
    int32_t index;
  };

  int64_t start(int64_t leaf) const { return int64_t(items_.size()) * leaf / leaves_; }

  /// Halves some leaves' items across the axis on which a sample of them spans the most cutoffs.
  template <class BoxOf>
  void split(int64_t firstLeaf, int64_t endLeaf, const BoxOf &boxOf) {
    const auto begin = items_.begin() + start(firstLeaf), end = items_.begin() + start(endLeaf);
    Box sample;
    for (int64_t i = 0, count = end - begin, step = 1 + count / 17; i < count; i += step) {
      Box box = boxOf(begin[i].index);
      if (std::isinf(box.low[KAIROS_HEIGHT])) std::swap(box.low[KAIROS_HEIGHT], box.high[KAIROS_HEIGHT]);
      sample.include(box);
    }
    Position span;
    for (int axis = 0; axis < 4; axis++) span[axis] = std::max(0.0, sample.high[axis] - sample.low[axis]);
    span[KAIROS_HEIGHT] *= sample.reach / geometry_.vertical_reach;
    const auto axis = std::max_element(span.begin(), span.end()) - span.begin();
    for (auto item = begin; item != end; ++item) {
      item->key = float(std::clamp(boxOf(item->index).low[axis] - sample.low[axis], -1e38, 1e38));
    }
    std::nth_element(begin, items_.begin() + start((firstLeaf + endLeaf) / 2), end,
                     [](const Item &a, const Item &b) { return a.key < b.key; });
  }

  kairos_geometry geometry_;
  std::vector<Item> items_;
  std::vector<Box> boxes_;
  int64_t leaves_ = 1;
};

}  // namespace Kairos::Details

#endif
