// Finds the slope of left-out departures against the cutoff.
#include "analysis/Kairos_AdaptiveCutoff.hpp"

#include "core/Kairos_Sums.hpp"

namespace Kairos::Details {
namespace {

constexpr int64_t mostSampled = 4096;
constexpr double logDifference = 0.05;  // either way, for the slope
constexpr double greatestStep = 0.05, greatestRatio = 10;
// A full step would be right for this many observations; fewer take their share of one.
constexpr double observationsForAStep = 20000;
constexpr double newShareOfCurvature = 0.05;

/// Each twice: with a shorter cutoff and a longer one. Their departures choose them, so each cycle has others.
SiteAnalysis::Choice sampleOf(const Task &task, double cutoff) {
  const auto used = task.ranks.agree([&] { return usedObservations(task.screening); });
  const uint64_t oneIn = task.ranks.reduced(int64_t(used.size()), MPI_SUM) / mostSampled + 1;
  return task.ranks.agree([&] {
    const std::vector<double> departures = task.screening.departures();
    SiteAnalysis::Choice choice{{}, {}, true};
    for (const int32_t k : used) {
      if (digestWith(task.labels.id(k), departures[k]) % oneIn != 0) continue;
      choice.observations.insert(choice.observations.end(), {k, k});
      choice.cutoffs.insert(choice.cutoffs.end(),
                            {cutoff * std::exp(-logDifference), cutoff * std::exp(logDifference)});
    }
    return choice;
  });
}

}  // namespace

std::optional<LearntCutoff> adaptCutoff(const Task &task, const PointFigures &points, const Problem &problem,
                                        const Cycle &cycle) {
  if (!task.settings.adaptiveCutoff) return std::nullopt;
  const double given = *task.settings.localization.cutoff;
  const LearntCutoff now = cycle.cutoff.value_or(LearntCutoff{given, 0});
  SiteAnalysis sites(task, points, problem, sampleOf(task, now.cutoff), "Localization/Adaptive");
  sites.analyze();
  const std::vector<double> left = task.ranks.agree([&] { return sites.departures(); });
  const std::vector<double> sums = sumInAnyOrder(task.ranks, 3, [&](const auto &add) {
    for (size_t i = 0; i < left.size(); i += 2) {
      const double slope = (left[i] - left[i + 1]) / (2 * logDifference);
      add(0, slope * (left[i] + left[i + 1]) / 2);
      add(1, slope * slope);
      add(2, 1);
    }
  });
  if (!(sums[1] > 0)) return now;
  const double count = sums[2], share = now.curvature > 0 ? newShareOfCurvature : 1;
  const double curvature = now.curvature + share * (sums[1] / count - now.curvature);
  const double step = std::clamp(sums[0] / (curvature * (count + observationsForAStep)), -greatestStep, greatestStep);
  return LearntCutoff{std::clamp(now.cutoff * std::exp(step), given / greatestRatio, given * greatestRatio), curvature};
}

}  // namespace Kairos::Details
