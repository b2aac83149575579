#include "analysis/Kairos_SiteAnalysis.hpp"

#include "core/Kairos_Sums.hpp"

namespace Kairos::Details {
namespace {

void dropOwnSite(const kairos_rows &rows) {
  constexpr double atTheSite = 1 - 1e-9;
  auto *weights = const_cast<double *>(rows.weights);
  forEach(
      "Kairos::SiteAnalysis::leaveOut", rows.count, KOKKOS_LAMBDA(int64_t i) {
        for (size_t e = rows.offsets[i]; e < rows.offsets[i + 1]; e++)
          weights[e] = weights[e] < atTheSite ? weights[e] : 0;
      });
}

class LeavingSiteOut : public GeometricLocalizer {
 public:
  using GeometricLocalizer::GeometricLocalizer;
  int reserve(int, const std::vector<Batch> &batches) override { return GeometricLocalizer::reserve(noCard, batches); }
  kairos_rows rows(const Batch &batch) override {
    const kairos_rows all = GeometricLocalizer::rows(batch);
    dropOwnSite(all);
    return all;
  }
};

double meanInflation(const Task &task) {
  if (task.isPiece || !task.ranks.any(task.inflation)) return task.settings.inflation.multiplicative;
  const auto own = task.ranks.agree([&] {
    return task.inflation ? download(task.inflation, task.points)
                          : std::vector(task.points, task.settings.inflation.multiplicative);
  });
  const auto sums = sumInAnyOrder(task.ranks, 2, [&](const auto &add) {
    for (const double rho : own) add(0, rho), add(1, 1);
  });
  return sums[0] / sums[1];
}

void copyRows(double *into, const kairos_normalized &from, const int32_t *observations, int64_t count, int m) {
  forEach(
      "Kairos::SiteAnalysis::copy", count, KOKKOS_LAMBDA(int64_t i) {
        for (int j = 0; j < m; j++) into[i * m + j] = from.rows[observations[i] * from.stride + j];
      });
}

void subtractIncrements(double *into, const kairos_normalized &from, const int32_t *observations, int64_t count, int m,
                        const double *rows) {
  forEach(
      "Kairos::SiteAnalysis::departures", count, KOKKOS_LAMBDA(int64_t i) {
        double sum = 0;
        for (int j = 0; j < m; j++) sum += rows[i * m + j];
        into[i] = from.rows[observations[i] * from.stride + m] - sum / m * sqrt(m - 1.0);
      });
}

}  // namespace

SiteAnalysis::SiteAnalysis(const Task &outer, const Problem &problem, const Choice &choice, const char *method)
    : settings_(outer.ranks.agree([&] { return outer.settings; })) {
  const Ranks &ranks = outer.ranks;
  const auto count = int64_t(choice.observations.size());
  const int m = outer.members.analysed;
  settings_.inflation = {meanInflation(outer)};
  // An inflation that grew with the cutoff would count against the longer one.
  settings_.inflation.finiteSize = outer.settings.inflation.finiteSize && choice.cutoffs.empty();
  if (outer.localizer && ranks.any(problem.hasMatrix() || !problem.sites().located || !settings_.localization.cutoff))
    fail(KAIROS_ERROR_PARAMETER, method,
         " analyses at the observations' sites, so it needs their coordinates and Localization/Cutoff, and cannot take "
         "a Q that was given");
  const MapPtr map = contiguousMap(outer.labels.map(), count);
  Sites sites = ranks.agree([&] {
    observations_ = upload("Kairos::SiteAnalysis::observations", choice.observations);
    rows_ = allocate<Array<double>>("Kairos::SiteAnalysis::rows", count * m);
    if (!outer.localizer) return Sites();
    const Places &all = problem.sites();
    PointSet points{{map, true, all.axes, {}}, choice.cutoffs, {}, {}};
    for (const int64_t k : choice.observations)
      points.places.coordinates.insert(points.places.coordinates.end(), all.coordinates.begin() + k * all.axes,
                                       all.coordinates.begin() + (k + 1) * all.axes);
    LocalizationSettings direct = problem.localization();
    direct.alongMesh = false;
    localizer_ = choice.leavesSiteOut
                     ? std::make_unique<LeavingSiteOut>(embedPoints(points, direct), isaOf(settings_), false)
                     : std::make_unique<GeometricLocalizer>(embedPoints(points, direct), isaOf(settings_), true);
    return embedSites(all, outer.labels, points, direct);
  });
  if (localizer_) localizer_->setSites(ranks, std::move(sites), noCard);
  const Members members(m, ControlMember::None);
  ranks.agree([&] {
    Task &task = task_.emplace(Task{ranks, settings_, members, outer.labels, outer.screening, localizer_.get(),
                                    outer.solver, outer.timings, count, nullptr});
    task.isOfSites = true;
    const kairos_solver_field rows{rows_.data(), nullptr, 0, 1, m, 1, 1, NAN, -INFINITY, INFINITY};
    task.groups[std::nullopt].fields.push_back({"sites", rows, rows_.data(), 0, count});
  });
}

void SiteAnalysis::analyze() {
  const Task &task = *task_;
  Method &method = localizer_ ? static_cast<Method &>(letkf_) : etkf_;
  const int card = cardAskedFor(task.ranks, settings_);
  task.ranks.agree([&] {
    method.reserve(task, card);
    copyRows(rows_.data(), task.screening.rows(), observations_.data(), task.points, task.members.analysed);
  });
  method.gather(task);
  task.ranks.agree([&] { method.check(task); });
  task.ranks.agree([&] { method.solve(task); });
}

std::vector<double> SiteAnalysis::departures() const {
  const auto left = allocate<Array<double>>("Kairos::SiteAnalysis::departures", task_->points);
  subtractIncrements(left.data(), task_->screening.rows(), observations_.data(), task_->points, task_->members.analysed,
                     rows());
  return download(left.data(), left.size());
}

std::vector<int32_t> usedObservations(const Screening &screening) {
  const auto energies = download(screening.energies(), screening.rows().count);
  std::vector<int32_t> used;
  for (size_t k = 0; k < energies.size(); k++) {
    if (energies[k] >= 0) used.push_back(int32_t(k));
  }
  return used;
}

}  // namespace Kairos::Details
