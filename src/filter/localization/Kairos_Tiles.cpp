// Divides a rank's points into tiles, covers those with an outline, and prepares the sites for the search.
#include "localization/Kairos_Tiles.hpp"

#include <numeric>

namespace Kairos::Details {
namespace {

using Boxes = std::vector<kairos_box>;

kairos_box around(Boxes::const_iterator begin, Boxes::const_iterator end) {
  return std::accumulate(begin, end, kairos_empty_box(),
                         [](const kairos_box &all, const kairos_box &box) { return kairos_joined(all, &box); });
}

/// Covers the boxes with `count` larger ones, a power of two. It halves them again and again, each time across the axis
/// along which they span the most cutoffs.
void cover(Boxes::iterator begin, Boxes::iterator end, double vertical, kairos_box *parts, size_t count) {
  const kairos_box all = around(begin, end);
  if (count == 1) {
    *parts = all;
    return;
  }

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

  // Each block of points is sorted along a space-filling curve and cut into tiles, independently of the others.
  const double vertical = points_.shortestVerticalCutoff;
  const kairos_curve curve = kairos_curve_over(&geometry(), &bounds_, 0, shortestChord_, vertical, KAIROS_BLOCK_POINTS);
  const int64_t blocks = (count + KAIROS_BLOCK_POINTS - 1) / KAIROS_BLOCK_POINTS;
  std::vector<int32_t> starts = largeVector<int32_t>(count);
  order_ = largeVector<int32_t>(count);
  firstOfBlock_.resize(blocks + 1);
  const kairos_points untiled = view();
  hostKernel("Kairos::Tiles::divide", blocks, 1, [&](int, int64_t begin, int64_t end) {
    for (int64_t b = begin; b < end; b++) {
      firstOfBlock_[b + 1] =
          kairos_tile_block(&untiled, &curve, vertical, b * KAIROS_BLOCK_POINTS, order_.data(), starts.data());
    }
  });

  // So far firstOfBlock_ holds each block's number of tiles. Their running sum is the first tile of each block.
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
  const int64_t end = first + count;
  const int64_t endBlock = (end + KAIROS_BLOCK_POINTS - 1) / KAIROS_BLOCK_POINTS;
  return {first, end, firstOfBlock_[first / KAIROS_BLOCK_POINTS], firstOfBlock_[endBlock], nullptr, nullptr, nullptr};
}

Outline Tiles::outline() const {
  const kairos_points points = view();
  Boxes boxes = largeVector<kairos_box>(points.tiles);
  forEachOnHost("Kairos::Tiles::boxes", points.tiles,
                [&](int64_t tile) { boxes[tile] = kairos_tile_box(&points, tile, 0, points.count); });

  Outline outline;
  cover(boxes.begin(), boxes.end(), points_.shortestVerticalCutoff, outline.data(), outline.size());
  return outline;
}

Points Tiles::sample(int64_t step) const {
  Points sample{points_.geometry, {}, points_.general, {}, points_.shortestVerticalCutoff};
  for (int64_t tile = 0; tile < firstOfBlock_.back(); tile += step) {
    for (int32_t place = starts_[tile]; place < starts_[tile + 1]; place++) {
      sample.positions.push_back(points_.positions[order_[place]]);
      if (!points_.cutoffs.empty()) sample.cutoffs.push_back(points_.cutoffs[order_[place]]);
    }
  }
  return sample;
}

kairos_sites Tiles::arrange(const Sites &sites, std::vector<int32_t> &groups) const {
  return arrangeSites(sites, geometry(), bounds_, shortestChord_, groups);
}

kairos_sites arrangeSites(const Sites &sites, const kairos_geometry &geometry, const kairos_box &bounds,
                          double shortestChord, std::vector<int32_t> &groups) {
  const auto chordOf = [&](const kairos_reach &reach, double otherwise) {
    return reach.horizontal.distance > 0 ? reach.horizontal.chord : otherwise;
  };
  double shortest = INFINITY;
  double longest = 0;
  double vertical = INFINITY;
  for (const kairos_reach &reach : sites.reaches) {
    shortest = std::min(shortest, chordOf(reach, shortestChord));
    longest = std::max(longest, chordOf(reach, bounds.chord));
    vertical = std::min(vertical, reach.vertical);
  }

  // Types are grouped by their reach, which halves from each group to the next. The tree keeps the groups apart, so
  // that a few far-reaching sites do not widen the boxes of all others.
  constexpr int lastGroup = 7;
  groups.clear();
  for (const kairos_reach &reach : sites.reaches) {
    const double halvings = std::log2(longest / chordOf(reach, bounds.chord));
    groups.push_back(int32_t(std::fmin(lastGroup, std::fmax(0, halvings))));
  }

  const auto count = int64_t(sites.sites.size());
  return {count,
          sites.sites.data(),
          int32_t(sites.reaches.size()),
          sites.reaches.data(),
          groups.data(),
          kairos_curve_over(&geometry, &bounds, longest + shortest, shortest, vertical, count)};
}

}  // namespace Kairos::Details
