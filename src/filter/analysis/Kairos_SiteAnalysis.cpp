// Treats the observations' normalised anomalies as a field whose points are their sites, and analyses that field.
#include "analysis/Kairos_SiteAnalysis.hpp"

#include "analysis/kernels/Kairos_AnalysisKernels.hpp"
#include "core/Kairos_Sums.hpp"

namespace Kairos::Details {
namespace {

/// A localizer that gives no weight to the observations at a point's own position, for cross-validation.
class LeavingSiteOut : public GeometricLocalizer {
 public:
  using GeometricLocalizer::GeometricLocalizer;
  kairos_rows rows(const Batch &batch) override {
    const kairos_rows all = GeometricLocalizer::rows(batch);
    forEach("Kairos::SiteAnalysis::leaveOut", all.count, DropOwnSite{all.offsets, const_cast<double *>(all.weights)});
    return all;
  }
};

/// Returns the mean inflation of all ranks' points. The call is collective.
double meanInflation(const Ranks &ranks, const PointFigures &points) {
  if (!ranks.any(points.inflation)) return points.general;

  const auto own = ranks.agree([&] {
    return points.inflation ? download(points.inflation, points.count) : std::vector(points.count, points.general);
  });
  const auto sums = sumInAnyOrder(ranks, 2, [&](const auto &add) {
    for (const double rho : own) {
      add(0, rho);
      add(1, 1);
    }
  });
  return sums[0] / sums[1];
}

}  // namespace

SiteAnalysis::SiteAnalysis(const Task &outer, const PointFigures &points, const Problem &problem, const Choice &choice,
                           const char *method)
    : settings_(outer.ranks.agree([&] { return outer.settings; })),
      anomalies_{{outer.columns()}},
      task_{outer.ranks, settings_, anomalies_, 1, outer.labels, outer.screening, outer.solver, outer.timings} {
  const Ranks &ranks = outer.ranks;
  const auto count = int64_t(choice.observations.size());
  const int m = outer.columns();
  const bool isLocal = !settings_.isGlobal();

  // This analysis has one inflation for all sites, and no relaxation, rotation or diagnostics.
  settings_.inflation = {problem.piece() ? points.general : meanInflation(ranks, points)};
  // The finite-size inflation grows with the cutoff, so it would bias a comparison of cutoffs against the longer one.
  settings_.inflation.finiteSize = outer.settings.inflation.finiteSize && choice.cutoffs.empty();
  settings_.rotationSeed.reset();
  settings_.diagnostics = false;
  settings_.precision = PrecisionChoice::Double;
  if (isLocal && !settings_.localization.cutoff)
    fail(KAIROS_ERROR_PARAMETER, method, " analyses at the observations' sites, so it needs Localization/Cutoff");

  const MapPtr map = contiguousMap(outer.labels.map(), count);
  Sites sites = ranks.agree([&] {
    observations_ = upload("Kairos::SiteAnalysis::observations", choice.observations);
    rows_ = allocate<Array<double>>("Kairos::SiteAnalysis::rows", count * m);
    if (!isLocal) return Sites();

    // The chosen observations' sites become the points, and all sites remain the sites.
    const Places &all = problem.sites();
    PointSet chosen{{map, true, all.axes, {}}, choice.cutoffs, {}, {}};
    for (const int64_t k : choice.observations)
      chosen.places.coordinates.insert(chosen.places.coordinates.end(), all.coordinates.begin() + k * all.axes,
                                       all.coordinates.begin() + (k + 1) * all.axes);

    LocalizationSettings direct = problem.localization();
    direct.alongMesh = false;
    localizer_ = choice.leavesSiteOut
                     ? std::make_unique<LeavingSiteOut>(embedPoints(chosen, direct), isaOf(settings_), false)
                     : std::make_unique<GeometricLocalizer>(embedPoints(chosen, direct), isaOf(settings_), true);
    return embedSites(all, outer.labels, chosen, direct);
  });
  if (localizer_) localizer_->setSites(ranks, std::move(sites));

  ranks.agree([&] {
    if (localizer_) localizer_->countRows();
    const kairos_solver_field rows{rows_.data(), nullptr, 0, 1, m, 1, 1, NAN, -INFINITY, INFINITY};
    figures_.emplace(settings_, count, nullptr);
    update_.emplace(settings_, anomalies_, FieldGroups{{std::nullopt, {{"sites", rows, rows_.data(), 0, count}}}},
                    workspace_);
  });
}

void SiteAnalysis::analyze() {
  const Ranks &ranks = task_.ranks;
  const Job job{task_, *figures_, *update_};
  Placement &placement = localizer_ ? static_cast<Placement &>(atPoints_.with(*localizer_)) : once_;

  ranks.agree([&] {
    placement.reserve(job);
    forEach("Kairos::SiteAnalysis::copy", figures_->count,
            CopySiteRows{task_.screening.rows(), observations_.data(), task_.columns(), rows_.data()});
  });
  placement.gather(job);
  ranks.agree([&] { placement.check(job); });
  ranks.agree([&] { placement.solve(job); });
}

std::vector<double> SiteAnalysis::departures() const {
  const auto left = allocate<Array<double>>("Kairos::SiteAnalysis::departures", figures_->count);
  forEach("Kairos::SiteAnalysis::departures", figures_->count,
          SubtractIncrements{task_.screening.rows(), observations_.data(), task_.columns(), rows_.data(), left.data()});
  return download(left);
}

std::vector<int32_t> usedObservations(const Screening &screening) {
  const auto energies = download(screening.energies(), screening.count());
  std::vector<int32_t> used;
  for (size_t k = 0; k < energies.size(); k++) {
    if (energies[k] >= 0) used.push_back(int32_t(k));
  }
  return used;
}

}  // namespace Kairos::Details
