#include "analysis/Kairos_Impacts.hpp"

#include <numeric>

#include "core/Kairos_Sums.hpp"
#include "ensemble/Kairos_Rows.hpp"

namespace Kairos::Details {
namespace {

/// Sums in any order have the same bits.
__extension__ using Fixed = __int128;

/// Puts δ·sa/√(m−1) in the place of each used s.
void replaceRows(const Screening &screening, const std::vector<int32_t> &used, const double *analysed, int m) {
  const Array<int32_t> onDevice = upload("Kairos::Impacts::used", used);
  const int32_t *observations = onDevice.data();
  double *rows = screening.writableRows();
  const int64_t stride = screening.rows().stride;
  forEach(
      "Kairos::Impacts::rows", int64_t(used.size()), KOKKOS_LAMBDA(int64_t i) {
        double *row = rows + observations[i] * stride, sum = 0;
        for (int j = 0; j < m; j++) sum += analysed[i * m + j];
        for (int j = 0; j < m; j++) row[j] = row[m] * (analysed[i * m + j] - sum / m) / sqrt(m - 1.0);
      });
  Kokkos::fence();
}

void addProjections(double *v, const StateField &forecast, const kairos_solver_field &sensitivity, int m) {
  const kairos_solver_field rows = forecast.rows;
  double *into = v + forecast.first * m;
  forEach(
      "Kairos::Impacts::project", forecast.points, KOKKOS_LAMBDA(int64_t point) {
        for (int64_t r = point * rows.dofs; r < (point + 1) * rows.dofs; r++) {
          const StateRow row(rows, r);
          const double mean = row.mean(m), factor = StateRow(sensitivity, r).mean(1);
          for (int j = 0; j < m && kairos_is_finite(mean + factor); j++)
            into[point * m + j] += factor * (row[j] - mean);
        }
      });
}

/// v, as [point][member].
Array<double> projectionsOf(const Task &task, const Group &group, const State &sensitivity) {
  const int m = task.members.analysed;
  auto v = allocate<Array<double>>("Kairos::Impacts::projections", task.points * m);
  fill("Kairos::Impacts::clear", v.data(), int64_t(v.size()), 0.0);
  for (const StateField &field : group.fields) {
    for (const StateField &single : sensitivity.fields()) {
      if (single.name == field.name) addProjections(v.data(), field, single.rows, m);
    }
  }
  return v;
}

double greatestSize(const double *values, int64_t count) {
  return reduce<Kokkos::Max<double>>(
      "Kairos::Impacts::greatest", count + 1, KOKKOS_LAMBDA(int64_t i) { return i < count ? fabs(values[i]) : 0; });
}

void findTerms(double *terms, const kairos_batch &batch, const double *v, int m) {
  forEach(
      "Kairos::Impacts::terms", batch.points,
      KOKKOS_LAMBDA(int64_t i) {
        for (size_t e = batch.offsets[i]; e < batch.offsets[i + 1]; e++) {
          const double *row = batch.observations.rows + batch.columns[e] * batch.observations.stride;
          double sum = 0;
          for (int j = 0; j < m; j++) sum += row[j] * v[i * m + j];
          terms[e - batch.offsets[0]] = batch.weights[e] * sum;
        }
      },
      16);
}

void addBatch(std::vector<Fixed> &sums, double scale, const kairos_batch &batch, const double *v, int m) {
  const size_t first = download(batch.offsets, 1)[0], count = download(batch.offsets + batch.points, 1)[0] - first;
  const auto found = allocate<Array<double>>("Kairos::Impacts::terms", count);
  findTerms(found.data(), batch, v, m);
  const auto terms = download(found.data(), count);
  const auto columns = download(batch.columns + first, count);
  for (size_t e = 0; e < count; e++) sums[columns[e]] += Fixed(terms[e] * scale);
}

/// The halo's sums, added up on the ranks that own them.
std::vector<double> returnToOwners(const Task &task, const std::vector<Fixed> &sums, double scale) {
  struct Share {
    Fixed sum;
    int64_t observation;
  };
  const Ranks &ranks = task.ranks;
  const int64_t count = task.screening.rows().count;
  const auto owners = task.localizer->halo().gatherLabels(ranks.agree([&] {
    std::vector<int64_t> own(count);
    std::iota(own.begin(), own.end(), int64_t(ranks.rank()) << 32);
    return own;
  }));
  const auto shares = ranks.exchange(ranks.agree([&] {
    Ranks::ByRank<Share> outgoing;
    for (size_t e = 0; e < sums.size(); e++) outgoing[int(owners[e] >> 32)].push_back({sums[e], owners[e] & INT32_MAX});
    return outgoing;
  }));
  return ranks.agree([&] {
    std::vector<Fixed> totals(count);
    for (const auto &[rank, some] : shares) {
      for (const Share &share : some) totals[share.observation] += share.sum;
    }
    std::vector<double> impacts(count);
    for (int64_t k = 0; k < count; k++) impacts[k] = double(totals[k]) / scale;
    return impacts;
  });
}

using Projections = std::map<TypeSet, Array<double>>;

std::vector<double> localImpacts(Task &task, const Projections &projections) {
  const Ranks &ranks = task.ranks;
  const int m = task.members.analysed;
  const kairos_normalized rows = task.screening.rows();
  double bounds[3] = {greatestSize(rows.rows, rows.count * rows.stride), 0, task.localizer->greatestWeight()};
  for (const auto &[types, v] : projections) bounds[1] = std::max(bounds[1], greatestSize(v.data(), int64_t(v.size())));
  ranks.reduce(bounds, 3, MPI_MAX);
  const double greatestTerm = m * bounds[0] * bounds[1] * bounds[2];
  if (!std::isfinite(greatestTerm))
    fail(KAIROS_ERROR_DATA, "the forecast's anomalies times their sensitivity overflow");
  const double scale = std::ldexp(1.0, 85 - std::ilogb(std::max(greatestTerm, 1e-200)));

  std::vector<Fixed> sums;
  Letkf letkf;
  ranks.agree([&] {
    sums.resize(task.localizer->halo().size());
    for (auto &[types, group] : task.groups) {
      group.take = [&, v = projections.at(types).data()](int64_t first, const kairos_batch &batch) {
        addBatch(sums, scale, batch, v + first * m, m);
        return 0;
      };
    }
    letkf.reserve(task, cardAskedFor(ranks, task.settings));
  });
  letkf.gather(task);
  ranks.agree([&] { letkf.check(task), letkf.solve(task); });
  return returnToOwners(task, sums, scale);
}

std::vector<double> globalImpacts(const Task &task, const Projections &projections) {
  const int m = task.members.analysed;
  const kairos_normalized rows = task.screening.rows();
  std::vector<double> impacts = task.ranks.agree([&] { return std::vector<double>(rows.count); });
  for (const auto &group : projections) {
    const auto v = task.ranks.agree([&] { return download(group.second.data(), group.second.size()); });
    const auto total = sumInAnyOrder(task.ranks, m, [&](const auto &add) {
      for (size_t e = 0; e < v.size(); e++) add(e % m, v[e]);
    });
    task.ranks.agree([&] {
      const auto own = download(rows.rows, rows.count * rows.stride);
      const auto names = task.labels.typeNames();
      for (int64_t k = 0; k < rows.count; k++) {
        if (!group.first || group.first->count(names[task.labels.type(k)]))
          impacts[k] += std::inner_product(total.begin(), total.end(), &own[k * rows.stride], 0.0);
      }
    });
  }
  return impacts;
}

}  // namespace

std::vector<double> findImpacts(Task &task, const Problem &problem, const State &sensitivity) {
  const auto used = task.ranks.agree([&] { return SiteAnalysis::Choice{usedObservations(task.screening)}; });
  SiteAnalysis sites(task, problem, used, "finding impacts");
  sites.analyze();
  const Projections projections = task.ranks.agree([&] {
    replaceRows(task.screening, used.observations, sites.rows(), task.members.analysed);
    Projections found;
    for (const auto &[types, group] : task.groups) found[types] = projectionsOf(task, group, sensitivity);
    return found;
  });
  return task.localizer ? localImpacts(task, projections) : globalImpacts(task, projections);
}

}  // namespace Kairos::Details
