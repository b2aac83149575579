#include "analysis/Kairos_Etkf.hpp"

#include "ensemble/Kairos_Gram.hpp"

namespace Kairos::Details {
namespace {

int64_t countEligible(const double *eligible, int64_t count) {
  return countIf(
      "Kairos::countEligible", count, KOKKOS_LAMBDA(int64_t k) { return eligible[k] >= 0; });
}

/// Throws for this rank's observation with the greatest share of the trace, if it has any.
void blameGreatest(const Task &task) {
  const auto energies = download(task.screening.energies(), task.screening.rows().count);
  std::pair<double, int64_t> worst{0, 0};
  for (size_t k = 0; k < energies.size(); k++) worst = std::min(worst, {-energies[k], task.labels.id(int64_t(k))});
  if (worst.first < 0) failIllConditioned(worst.second, -worst.first);
}

}  // namespace

void Etkf::reserve(const Task &task, int card) {
  const int m = task.members.analysed;
  kairos_shape shape = task.shape();
  shape.points = 1, shape.dofs = m;
  task.solver.reserve(task.settings, card, shape);
  rows_.reserve(m);
  if (task.settings.inflation.finiteSize) finiteSize_.reserve(m, 1);
  groups_.clear();
  for (const auto &[types, group] : task.groups) {
    OfGroup &own = groups_[types];
    if (types) own.eligible = task.screening.energiesOfTypes(task.labels, *types);
    own.weights = group.weights ? *group.weights : Weights(m, 1, true);
    own.signal = allocate<Array<double>>("Kairos::Etkf::signal", 1);
  }
}

void Etkf::gather(const Task &task) {
  // One transform has one inflation: the greatest of the points'.
  inflation_ = task.ranks.reduced(greatestInflation(task), MPI_MAX);
  if (!(inflation_ > 0)) inflation_ = task.settings.inflation.multiplicative;
  all_ = sum(task, task.screening.energies());
  for (auto &[types, group] : groups_) {
    if (types) group.sums = sum(task, group.eligible.data());
  }
}

Etkf::Sums Etkf::sum(const Task &task, const double *eligible) {
  const int m = task.members.analysed, width = m + task.members.innovations();
  const kairos_normalized rows = task.screening.rows();
  Sums sums{gramOverRanks(task.ranks, rows, eligible, m, width)};
  for (int j = 0; j < m; j++) sums.trace += sums.gram[j * width + j];
  sums.departures = sums.gram[m * width + m];
  sums.used = task.ranks.reduced(countEligible(eligible, rows.count), MPI_SUM);
  return sums;
}

void Etkf::check(const Task &task) {
  if (!(1 + inflation_ * all_.trace <= KAIROS_CONDITION_LIMIT)) return blameGreatest(task);  // some rank has one
  applied_ =
      task.settings.inflation.finiteSize ? download(batchOf(task, all_, inflation_).inflation, 1)[0] : inflation_;
  for (const auto &[types, group] : groups_) findWeights(task, types, group);
}

kairos_batch Etkf::batchOf(const OfGroup &group) {
  kairos_batch batch{};
  batch.points = 1;
  batch.inflation = group.weights.inflation.data();
  batch.used = group.weights.used.data();
  batch.signal = group.signal.data();
  return batch;
}

kairos_batch Etkf::batchOf(const Task &task, const Sums &sums, double inflation) {
  const int m = task.members.analysed, width = m + task.members.innovations();
  std::vector<double> numbers;  // the solver's Gram matrix, then the trace and ρ
  for (int i = 0; i < width; i++) numbers.insert(numbers.end(), &sums.gram[i * width], &sums.gram[i * width + m]);
  numbers.insert(numbers.end(), {sums.trace, inflation});
  numbers_ = upload("Kairos::Etkf::gram", numbers);
  offsets_ = upload("Kairos::Etkf::offsets", std::vector<size_t>(2));
  used_ = upload("Kairos::Etkf::used", std::vector{int32_t(std::min<int64_t>(sums.used, INT32_MAX))});

  kairos_batch batch{};
  batch.points = 1, batch.observations.stride = task.screening.rows().stride;
  batch.offsets = offsets_.data(), batch.used = used_.data(), batch.gram = numbers_.data();
  batch.trace = batch.gram + numbers.size() - 2, batch.inflation = batch.trace + 1;
  if (task.settings.inflation.finiteSize) batch.inflation = finiteSize_.inflationOf(batch);
  return batch;
}

void Etkf::findWeights(const Task &task, const TypeSet &types, const OfGroup &group) {
  const InflationSettings &inflation = task.settings.inflation;
  const bool spared = types && group.sums.used == 0 && inflation.adaptive && inflation.damping < 1;
  kairos_batch batch = batchOf(task, types ? group.sums : all_, spared ? 1 : inflation_);
  batch.signal = group.signal.data();
  copyOnDevice(group.weights.used.data(), batch.used, 1);
  copyOnDevice(group.weights.inflation.data(), batch.inflation, 1);
  task.solver.findWeights(batch, task.members, group.weights.transforms.data());
}

Tally Etkf::solve(const Task &task) {
  Tally tally{all_.used == 0 ? task.points : 0, 0};
  for (const auto &[types, group] : groups_) {
    for (const StateField &field : task.groups.at(types).fields)
      tally.maskedRows += group.weights.applyTo(field, relaxationOf(task.settings.inflation), rows_);
    if (task.record) task.record->note(0, task.points, batchOf(group), 0);
  }
  const double next = AdaptiveInflation(task.settings.inflation)
                          .next(inflation_, applied_, all_.departures, all_.trace, double(all_.used));
  fill("Kairos::adaptInflation", task.nextInflation.data(), int64_t(task.nextInflation.size()), next);
  return tally;
}

}  // namespace Kairos::Details
