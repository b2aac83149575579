#include "filter/Kairos_GlobalAnalysis.hpp"

#include "ensemble/Kairos_Gram.hpp"

namespace Kairos::Details {
namespace {

double greatest(const double *values, int64_t count) {
  return reduce<Kokkos::Max<double>>(
      "Kairos::greatest", count, KOKKOS_LAMBDA(int64_t i) { return values[i]; });
}

int64_t countEligible(const double *eligible, int64_t count) {
  return countIf(
      "Kairos::countEligible", count, KOKKOS_LAMBDA(int64_t k) { return eligible[k] >= 0; });
}

kairos_batch batchOf(const PointRecord &point) {
  kairos_batch batch{};
  batch.points = 1;
  batch.relaxation = noRelaxation;
  batch.inflation = point.inflation.data();
  batch.used = point.used.data();
  batch.signal = point.signal.data();
  return batch;
}

}  // namespace

GlobalAnalysis::Sums GlobalAnalysis::sum(const Cycle &cycle, const double *eligible) {
  const int m = cycle.members.analysed, width = m + cycle.members.innovations();
  const kairos_normalized rows = cycle.screening.rows();
  Sums sums{gramOverRanks(cycle.ranks, rows, eligible, m, width)};
  for (int j = 0; j < m; j++) sums.trace += sums.gram[j * width + j];
  sums.departures = sums.gram[m * width + m];
  sums.used = cycle.ranks.reduced(countEligible(eligible, rows.count), MPI_SUM);
  return sums;
}

void GlobalAnalysis::blame(const Cycle &cycle) const {
  const auto energies = download(cycle.screening.energies(), cycle.screening.rows().count);
  std::pair<double, int64_t> worst{0, 0};
  for (size_t k = 0; k < energies.size(); k++) worst = std::min(worst, {-energies[k], cycle.labels.id(int64_t(k))});
  if (worst.first < 0) failIllConditioned(worst.second, -worst.first);
}

GlobalAnalysis::Solved GlobalAnalysis::solve(const Cycle &cycle, const Sums &sums) const {
  const int m = cycle.members.analysed, width = m + cycle.members.innovations();
  std::vector<double> numbers;  // the solver's Gram matrix, then the trace
  for (int i = 0; i < width; i++) numbers.insert(numbers.end(), &sums.gram[i * width], &sums.gram[i * width + m]);
  numbers.push_back(sums.trace);
  const auto input = upload("Kairos::GlobalAnalysis::gram", numbers);
  const auto offsets = upload("Kairos::GlobalAnalysis::offsets", std::vector<size_t>(2));

  Solved solved{allocate<Array<double>>("Kairos::GlobalAnalysis::transform", TransformArray::sizeOfOne(m)),
                PointRecord(1)};
  fill("Kairos::GlobalAnalysis::used", solved.point.used.data(), 1, int32_t(std::min<int64_t>(sums.used, INT32_MAX)));
  fill("Kairos::GlobalAnalysis::inflation", solved.point.inflation.data(), 1, inflation_);
  const StateField identity = identityField(solved.transform, cycle.members, 1);
  kairos_batch batch = batchOf(solved.point);
  batch.field_count = 1;
  batch.fields = &identity.rows;
  batch.observations.stride = cycle.screening.rows().stride;
  batch.offsets = offsets.data();
  batch.gram = input.data();
  batch.trace = input.data() + numbers.size() - 1;
  cycle.solver.solve(batch);
  return solved;
}

int64_t GlobalAnalysis::prepare(const Cycle &cycle) {
  const Ranks &ranks = cycle.ranks;
  // One transform has one inflation: the greatest of the points'.
  inflation_ = ranks.reduced(cycle.inflation ? greatest(cycle.inflation, cycle.points) : 0.0, MPI_MAX);
  if (!(inflation_ > 0)) inflation_ = cycle.settings.inflation.multiplicative;
  all_ = sum(cycle, cycle.screening.energies());
  if (!(1 + inflation_ * all_.trace <= KAIROS_CONDITION_LIMIT)) ranks.agree([&] { blame(cycle); });

  kairos_shape shape = cycle.shape(1);
  shape.dofs = cycle.members.analysed;
  cycle.solver.prepare(ranks, cycle.settings, shape, 0, 0);
  solved_.clear();
  for (const Group &group : cycle.groups) {
    Array<double> eligible;
    if (group.types) ranks.agree([&] { eligible = cycle.screening.energiesOfTypes(cycle.labels, *group.types); });
    const Sums some = group.types ? sum(cycle, eligible.data()) : Sums();
    ranks.agree([&] {
      solved_.push_back(solve(cycle, group.types ? some : all_));
      rows_.reserve(cycle.members.analysed);
    });
  }
  return all_.used == 0 ? cycle.points : 0;
}

int64_t GlobalAnalysis::update(const Cycle &cycle) {
  int64_t masked = 0;
  for (size_t g = 0; g < cycle.groups.size(); g++) {
    const auto &[transform, point] = solved_[g];
    const TransformArray transforms{cycle.members.analysed, transform.data(), true, point.used.data(),
                                    point.inflation.data()};
    for (const StateField &field : cycle.groups[g].fields)
      masked += rows_.apply(field.rows, field.points, transforms, cycle.relaxation);
    if (cycle.record) cycle.record->note(0, cycle.points, batchOf(point), 0);
  }
  return masked;
}

void GlobalAnalysis::adapt(const Cycle &cycle) {
  const double next =
      AdaptiveInflation(cycle.settings.inflation).next(inflation_, all_.departures, all_.trace, double(all_.used));
  fill("Kairos::adaptInflation", cycle.inflation, cycle.points, next);
}

}  // namespace Kairos::Details
