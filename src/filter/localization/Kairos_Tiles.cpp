#include "localization/Kairos_Tiles.hpp"

#include <numeric>

namespace Kairos::Details {
namespace {

using Boxes = std::vector<kairos_box>;

kairos_box around(Boxes::const_iterator begin, Boxes::const_iterator end) {
  return std::accumulate(begin, end, kairos_empty_box(),
                         [](const kairos_box &all, const kairos_box &box) { return kairos_joined(all, &box); });
}

/// Halves the boxes across the axis on which they span the most cutoffs, until there are `count` parts.
void cover(Boxes::iterator begin, Boxes::iterator end, double vertical, kairos_box *parts, size_t count) {
  const kairos_box all = around(begin, end);
  if (count == 1) return void(*parts = all);
  Position spans;
  for (int axis = 0; axis < 4; axis++) {
    const double span = (all.high[axis] - all.low[axis]) * (axis == KAIROS_HEIGHT ? all.chord / vertical : 1);
    spans[axis] = std::isfinite(span) ? span : 0;
  }
  const auto axis = std::max_element(spans.begin(), spans.end()) - spans.begin();
  const auto middle = begin + (end - begin) / 2;
  std::nth_element(begin, middle, end,
                   [&](const kairos_box &a, const kairos_box &b) { return a.low[axis] < b.low[axis]; });
  cover(begin, middle, vertical, parts, count / 2);
  cover(middle, end, vertical, parts + count / 2, count / 2);
}

}  // namespace

Tiles::Tiles(Points points) : points_(std::move(points)) {
  const auto count = int64_t(points_.positions.size());
  for (int64_t i = 0; i < count; i++) {
    includePosition(bounds_, points_.positions[i].data());
    bounds_.chord = std::max(bounds_.chord, points_.cutoff(i).chord);
    shortestChord_ = std::min(shortestChord_, points_.cutoff(i).chord);
  }
  const double vertical = points_.shortestVerticalCutoff;
  const kairos_curve curve = kairos_curve_over(&geometry(), &bounds_, 0, shortestChord_, vertical, KAIROS_BLOCK_POINTS);
  const int64_t blocks = (count + KAIROS_BLOCK_POINTS - 1) / KAIROS_BLOCK_POINTS;
  std::vector<int32_t> starts(count);
  order_.resize(count);
  firstOfBlock_.resize(blocks + 1);
  const kairos_points untiled = view();
  hostKernel("Kairos::Tiles::divide", blocks, 1, [&](int, int64_t begin, int64_t end) {
    for (int64_t b = begin; b < end; b++) {
      firstOfBlock_[b + 1] =
          kairos_tile_block(&untiled, &curve, vertical, b * KAIROS_BLOCK_POINTS, order_.data(), starts.data());
    }
  });
  for (int64_t b = 0; b < blocks; b++) {
    std::copy_n(&starts[b * KAIROS_BLOCK_POINTS], firstOfBlock_[b + 1], std::back_inserter(starts_));
    firstOfBlock_[b + 1] += firstOfBlock_[b];
  }
  starts_.push_back(int32_t(count));
}

kairos_points Tiles::view() const {
  return {int64_t(points_.positions.size()),
          reinterpret_cast<const double *>(points_.positions.data()),
          points_.cutoffs.empty() ? nullptr : points_.cutoffs.data(),
          points_.general,
          firstOfBlock_.back(),
          starts_.data(),
          order_.data()};
}

kairos_row_request Tiles::requestFor(int64_t first, int64_t count) const {
  const int64_t end = first + count, endBlock = (end + KAIROS_BLOCK_POINTS - 1) / KAIROS_BLOCK_POINTS;
  return {first, end, firstOfBlock_[first / KAIROS_BLOCK_POINTS], firstOfBlock_[endBlock], nullptr, nullptr, nullptr};
}

Outline Tiles::outline() const {
  const kairos_points points = view();
  Boxes boxes(points.tiles);
  for (int64_t tile = 0; tile < points.tiles; tile++) boxes[tile] = kairos_tile_box(&points, tile, 0, points.count);
  Outline outline;
  cover(boxes.begin(), boxes.end(), points_.shortestVerticalCutoff, outline.data(), outline.size());
  return outline;
}

kairos_sites Tiles::arrange(const Sites &sites, std::vector<int32_t> &groups) const {
  return arrangeSites(sites, geometry(), bounds_, shortestChord_, groups);
}

kairos_sites arrangeSites(const Sites &sites, const kairos_geometry &geometry, const kairos_box &bounds,
                          double shortestChord, std::vector<int32_t> &groups) {
  const auto chordOf = [&](const kairos_reach &reach, double otherwise) {
    return reach.horizontal.distance > 0 ? reach.horizontal.chord : otherwise;
  };
  double shortest = INFINITY, longest = 0, vertical = INFINITY;
  for (const kairos_reach &reach : sites.reaches) {
    shortest = std::min(shortest, chordOf(reach, shortestChord));
    longest = std::max(longest, chordOf(reach, bounds.chord));
    vertical = std::min(vertical, reach.vertical);
  }
  groups.clear();
  for (const kairos_reach &reach : sites.reaches)
    groups.push_back(int32_t(std::fmin(7, std::fmax(0, std::log2(longest / chordOf(reach, bounds.chord))))));
  const auto count = int64_t(sites.sites.size());
  return {count,
          sites.sites.data(),
          int32_t(sites.reaches.size()),
          sites.reaches.data(),
          groups.data(),
          kairos_curve_over(&geometry, &bounds, longest + shortest, shortest, vertical, count)};
}

}  // namespace Kairos::Details
