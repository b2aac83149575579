#include "localization/Kairos_Lattice.hpp"

#include <set>

#include "localization/taper.h"

namespace Kairos::Details {
namespace {

constexpr int64_t noHeight = INT64_MIN;
constexpr double farthestNode = 0x1p52;

/// The lower node along one axis, and the upper one's share. A place within rounding of a node is on it.
std::pair<int64_t, double> bracket(double steps) {
  const double nearest = std::rint(steps);
  if (std::fabs(steps - nearest) < 1e-14 * (1 + std::fabs(steps))) return {int64_t(nearest), 0};
  return {int64_t(std::floor(steps)), steps - std::floor(steps)};
}

double stepsWithin(double length, double spacing) { return std::fmax(1, std::ceil(length / spacing * (1 - 1e-14))); }

/// Leaves out each level whose neighbours are then within the spacing. Empty if multiples of that would be fewer.
std::vector<double> thinned(const std::vector<double> &levels, double spacing) {
  std::vector<double> kept;
  std::set<double> multiples;
  for (size_t k = 0; k < levels.size(); k++) {
    if (k == 0 || k + 1 == levels.size() || levels[k + 1] - kept.back() > spacing * (1 + 1e-14))
      kept.push_back(levels[k]);
    multiples.insert({std::floor(levels[k] / spacing), std::ceil(levels[k] / spacing)});
  }
  return kept.size() <= multiples.size() ? kept : std::vector<double>();
}

}  // namespace

Lattice::Lattice(const kairos_geometry &geometry, double spacing, double verticalSpacing,
                 const std::vector<double> &levels)
    : geometry_(geometry), levels_(thinned(levels, verticalSpacing)) {
  spacings_ = {spacing, spacing, spacing, verticalSpacing};
  if (geometry.sphere) {
    const double intervals = std::fmax(2, stepsWithin(KAIROS_PI * KAIROS_EARTH_RADIUS, spacing));
    counts_[0] = 2 * intervals, spacings_[0] = spacings_[1] = 180 / intervals;
  }
  for (int axis = 0; axis < geometry.axes; axis++) {
    if (std::isinf(geometry.periods[axis])) continue;
    counts_[axis] = stepsWithin(geometry.periods[axis], spacing);
    spacings_[axis] = geometry.periods[axis] / counts_[axis];
  }
}

int64_t Lattice::nodesOnParallel(int64_t parallel) const {
  const double fromPole = std::fmin(double(parallel), counts_[0] / 2 - double(parallel));
  return int64_t(stepsWithin(counts_[0] * std::sin(fromPole * spacings_[1] * (KAIROS_PI / 180)), 1));
}

double Lattice::stepsUpTo(double height) const {
  if (levels_.empty() || std::isnan(height)) return height / spacings_[KAIROS_HEIGHT];
  const auto below = std::upper_bound(levels_.begin(), levels_.end(), height) - 1;
  return double(below - levels_.begin()) + (height > *below ? (height - *below) / (below[1] - *below) : 0);
}

Position Lattice::stepsTo(const double *coordinates, double height) const {
  Position steps{0, 0, 0, geometry_.vertical ? stepsUpTo(height) : 0};
  for (int axis = 0; axis < geometry_.axes; axis++) {
    const double period = geometry_.sphere && axis == 0 ? 360 : geometry_.periods[axis];
    double x = geometry_.sphere && axis == 1 ? coordinates[axis] + 90 : coordinates[axis];
    if (std::isfinite(period)) x = std::fmod(x, period) + (std::fmod(x, period) < 0 ? period : 0);
    steps[axis] = x / spacings_[axis];
  }
  if (std::any_of(steps.begin(), steps.end(), [](double count) { return std::fabs(count) > farthestNode; }))
    fail(KAIROS_ERROR_PARAMETER, "Localization/Weight Spacing is finer than the points' coordinates can resolve");
  return steps;
}

void Lattice::cornersAround(const Position &steps, Corner *into) const {
  into[0] = {{}, 1};
  int count = 1;
  for (int axis = KAIROS_HEIGHT; axis >= 0; axis--) {
    if (axis == KAIROS_HEIGHT ? !geometry_.vertical : axis >= geometry_.axes) continue;
    for (int c = 0; c < count; c++) {
      Corner &lower = into[c], &upper = into[count + c] = lower;
      const double nodes = geometry_.sphere && axis == 0 ? double(nodesOnParallel(lower.node[2])) : counts_[axis];
      const double along = geometry_.sphere && axis == 0 ? steps[0] * nodes / counts_[0] : steps[axis];
      const auto [first, share] = std::isnan(along) ? std::pair(noHeight, 0.0) : bracket(along);
      const auto wrapped = [&](int64_t node) { return nodes > 0 ? node % int64_t(nodes) : node; };
      lower.node[KAIROS_HEIGHT - axis] = wrapped(first),
                                 upper.node[KAIROS_HEIGHT - axis] = wrapped(first + (share > 0));
      upper.coefficient *= share, lower.coefficient *= 1 - share;
    }
    count *= 2;
  }
}

Position Lattice::positionOf(const Node &node) const {
  Position coordinates{}, position{};
  for (int axis = 0; axis < 4; axis++) coordinates[axis] = double(node[KAIROS_HEIGHT - axis]) * spacings_[axis];
  if (geometry_.sphere) {
    coordinates[0] = 360 * double(node[3]) / double(nodesOnParallel(node[2]));
    coordinates[1] = 360 * double(node[2]) / counts_[0] - 90;
  }
  kairos_embed(&geometry_, coordinates.data(), position.data());
  position[KAIROS_HEIGHT] = !geometry_.vertical   ? 1
                            : node[0] == noHeight ? NAN
                            : levels_.empty()     ? coordinates[KAIROS_HEIGHT]
                                                  : levels_[node[0]];
  return position;
}

size_t NodeHash::operator()(const Lattice::Node &node) const {
  uint64_t hash = 0;
  for (const int64_t index : node) hash = (hash + uint64_t(index)) * 0x9E3779B97F4A7C15, hash ^= hash >> 29;
  return hash;
}

}  // namespace Kairos::Details
