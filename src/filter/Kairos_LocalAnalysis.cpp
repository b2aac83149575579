#include "filter/Kairos_LocalAnalysis.hpp"

#include <set>

namespace Kairos::Details {
namespace {

// A batch costs 28 bytes a point here, and 12 more for each selected entry of Q. The solvers bound their own memory.
constexpr int64_t mostBatchPoints = onHost ? 1 << 19 : 1 << 22;
constexpr int64_t mostSelectedEntries = onHost ? 1 << 21 : 1 << 26;

KOKKOS_INLINE_FUNCTION bool isIllConditioned(double inflation, double trace) {
  return !(1 + inflation * trace <= KAIROS_CONDITION_LIMIT);
}

void measureRows(const Rows &rows, const double *energies, const double *givenInflation, double generalInflation,
                 double *inflation, double *trace, int32_t *used) {
  forEach(
      "Kairos::measureRows", rows.count, KOKKOS_LAMBDA(int64_t i) {
        double sum = 0;
        int32_t count = 0;
        for (size_t e = rows.offsets[i], end = rows.offsets[i + 1]; e < end; e++) {
          const double q = rows.weights[e], energy = energies[rows.columns[e]];
          sum += q * (energy > 0 ? energy : 0);
          count += (q > 0) & (energy >= 0);
        }
        inflation[i] = givenInflation ? givenInflation[i] : generalInflation;
        trace[i] = sum;
        used[i] = count;
      });
}

int64_t countIllConditioned(const kairos_batch &batch) {
  return countIf(
      "Kairos::countIllConditioned", batch.points,
      KOKKOS_LAMBDA(int64_t i) { return isIllConditioned(batch.inflation[i], batch.trace[i]); });
}

int64_t countUnobserved(const kairos_batch &batch) {
  return countIf(
      "Kairos::countUnobserved", batch.points, KOKKOS_LAMBDA(int64_t i) { return batch.used[i] == 0; });
}

/// Some of a batch's points, without fields.
kairos_batch partOf(kairos_batch batch, int64_t first, int64_t count) {
  batch.points = count;
  batch.offsets += first;
  batch.inflation += first;
  batch.trace += first;
  batch.used += first;
  if (batch.signal) batch.signal += first;
  return batch;
}

bool selects(const Settings &settings, const Group &group) { return settings.maxObservations || group.types; }

}  // namespace

void LocalAnalysis::reserve(const Cycle &cycle) {
  const Settings &settings = cycle.settings;
  batchPoints_ = std::clamp<int64_t>(cycle.points, 1, mostBatchPoints);
  if (settings.batchSize > 0) batchPoints_ = std::min<int64_t>(batchPoints_, settings.batchSize);
  if (std::any_of(cycle.groups.begin(), cycle.groups.end(),
                  [&](const Group &group) { return selects(settings, group); })) {
    const int64_t longest = std::clamp<int64_t>(plan_->longestRow(), 1, settings.maxObservations.value_or(INT32_MAX));
    batchPoints_ = std::clamp<int64_t>(mostSelectedEntries / longest, 1, batchPoints_);
    selection_.reserve(batchPoints_, batchPoints_ * longest);
  }
  Details::reserve(numbers_, "Kairos::LocalAnalysis::numbers", 3 * batchPoints_);
  Details::reserve(used_, "Kairos::LocalAnalysis::used", batchPoints_);

  Halo &halo = plan_->halo();
  const int64_t stride = cycle.screening.rows().stride;
  halo.reserve(stride);
  if (!halo.isIdentity()) {
    Details::reserve(haloRows_, "Kairos::LocalAnalysis::haloRows", halo.size() * stride);
    Details::reserve(haloEnergies_, "Kairos::LocalAnalysis::haloEnergies", halo.size());
  }
  ownedEligible_.assign(cycle.groups.size(), {});
  eligible_.assign(cycle.groups.size(), {});
  for (size_t g = 0; g < cycle.groups.size(); g++) {
    if (!cycle.groups[g].types) continue;
    ownedEligible_[g] = cycle.screening.energiesOfTypes(cycle.labels, *cycle.groups[g].types);
    eligible_[g] = allocate<Array<double>>("Kairos::LocalAnalysis::eligible", halo.size());
  }
}

void LocalAnalysis::fetch(const Cycle &cycle) {
  Halo &halo = plan_->halo();
  const kairos_normalized owned = cycle.screening.rows();
  const bool inPlace = halo.isIdentity();
  halo.gatherRows(owned.rows, int(owned.stride), inPlace ? nullptr : haloRows_.data());
  halo.gatherRows(cycle.screening.energies(), 1, inPlace ? nullptr : haloEnergies_.data());
  observations_ = {inPlace ? owned.rows : haloRows_.data(), halo.size(), owned.stride};
  energies_ = inPlace ? cycle.screening.energies() : haloEnergies_.data();
  for (size_t g = 0; g < cycle.groups.size(); g++) {
    if (cycle.groups[g].types) halo.gatherRows(ownedEligible_[g].data(), 1, eligible_[g].data());
  }
}

Rows LocalAnalysis::rowsFrom(int64_t first) const {
  const LocalMatrix &q = plan_->rows();
  return {std::min(batchPoints_, q.rows - first), q.offsets.data() + first, q.columns.data(), q.values.data()};
}

kairos_batch LocalAnalysis::measure(const Cycle &cycle, int64_t first, const Rows &rows, const double *energies) {
  double *inflation = numbers_.data(), *trace = inflation + batchPoints_, *signal = trace + batchPoints_;
  measureRows(rows, energies, cycle.inflation ? cycle.inflation + first : nullptr,
              cycle.settings.inflation.multiplicative, inflation, trace, used_.data());
  firstBatch_.reset();
  return {rows.count,
          0,
          nullptr,
          cycle.relaxation,
          observations_,
          rows.offsets,
          rows.columns,
          rows.weights,
          nullptr,
          inflation,
          trace,
          used_.data(),
          cycle.record ? signal : nullptr};
}

/// Updates `worst`: minus the greatest share of an ill-conditioned point's trace, and the ID that has it.
void LocalAnalysis::blame(const kairos_batch &batch, std::optional<std::pair<double, int64_t>> &worst) const {
  const auto offsets = download(batch.offsets, batch.points + 1);
  const auto columns = download(batch.columns + offsets[0], offsets.back() - offsets[0]);
  const auto weights = download(batch.weights + offsets[0], columns.size());
  const auto inflation = download(batch.inflation, batch.points), trace = download(batch.trace, batch.points);
  const auto energies = download(energies_, observations_.count);
  for (int64_t i = 0; i < batch.points; i++) {
    if (!isIllConditioned(inflation[i], trace[i])) continue;
    for (size_t e = offsets[i] - offsets[0]; e < offsets[i + 1] - offsets[0]; e++) {
      const std::pair share{-inflation[i] * weights[e] * energies[columns[e]], plan_->idOf(columns[e])};
      if (!worst || share < *worst) worst = share;
    }
  }
}

int64_t LocalAnalysis::prepare(const Cycle &cycle) {
  cycle.ranks.agree([&] { reserve(cycle); });
  fetch(cycle);
  int64_t unobserved = 0;
  cycle.ranks.agree([&] {
    std::optional<std::pair<double, int64_t>> worst;
    // Backwards, so that the first batch, which is often the only one, need not be measured again.
    for (int64_t index = (cycle.points + batchPoints_ - 1) / batchPoints_; index-- > 0;) {
      firstBatch_ = measure(cycle, index * batchPoints_, rowsFrom(index * batchPoints_), energies_);
      if (countIllConditioned(*firstBatch_) > 0) blame(*firstBatch_, worst);
      unobserved += countUnobserved(*firstBatch_);
    }
    if (worst) failIllConditioned(worst->second, -worst->first);
  });
  kairos_shape shape = cycle.shape(batchPoints_);
  shape.longest_row = plan_->longestRow();
  shape.observations = observations_.count;
  cycle.solver.prepare(cycle.ranks, cycle.settings, shape, cycle.points, int64_t(plan_->rows().columns.size()));
  return unobserved;
}

/// Cuts the batch wherever a field starts or ends, so that the solver sees the same fields at all its points.
int64_t LocalAnalysis::solveFields(const Cycle &cycle, const Group &group, int64_t first, const kairos_batch &batch) {
  const int64_t end = first + batch.points;
  std::set<int64_t> cuts{end};
  for (const StateField &field : group.fields) {
    for (const int64_t cut : {field.first, field.first + field.points}) {
      if (cut > first && cut < end) cuts.insert(cut);
    }
  }
  int64_t masked = 0, start = first;
  for (const int64_t cut : cuts) {
    std::vector<kairos_solver_field> fields;
    for (const StateField &field : group.fields) {
      if (field.first <= start && start < field.first + field.points)
        fields.push_back(fromPoint(field.rows, start - field.first));
    }
    kairos_batch part = partOf(batch, start - first, cut - start);
    part.fields = fields.data();
    part.field_count = int(fields.size());
    if (!fields.empty()) masked += cycle.solver.solve(part);
    if (fields.empty()) part.signal = nullptr;
    if (cycle.record) cycle.record->note(start, part.points, part, 1);
    start = cut;
  }
  return masked;
}

int64_t LocalAnalysis::update(const Cycle &cycle) {
  int64_t masked = 0;
  for (int64_t first = 0; first < cycle.points; first += batchPoints_) {
    for (size_t g = 0; g < cycle.groups.size(); g++) {
      const Group &group = cycle.groups[g];
      const bool selected = selects(cycle.settings, group);
      Rows rows = rowsFrom(first);
      if (selected) {
        rows = selection_.select(rows, group.types ? eligible_[g].data() : energies_,
                                 cycle.settings.maxObservations.value_or(INT32_MAX));
      }
      const kairos_batch batch =
          first == 0 && firstBatch_ && !selected ? *firstBatch_ : measure(cycle, first, rows, energies_);
      masked += solveFields(cycle, group, first, batch);
    }
  }
  return masked;
}

void LocalAnalysis::adapt(const Cycle &cycle) {
  const LocalMatrix &q = plan_->rows();
  const Rows rows{q.rows, q.offsets.data(), q.columns.data(), q.values.data()};
  const AdaptiveInflation adaptive(cycle.settings.inflation);
  const double *energies = energies_, *deltas = observations_.rows + cycle.members.analysed;
  const int64_t stride = observations_.stride;
  double *inflation = cycle.inflation;
  forEach(
      "Kairos::adaptInflation", rows.count, KOKKOS_LAMBDA(int64_t i) {
        double departures = 0, trace = 0, weight = 0;
        for (size_t e = rows.offsets[i]; e < rows.offsets[i + 1]; e++) {
          const int64_t k = rows.columns[e];
          if (energies[k] < 0) continue;
          departures += rows.weights[e] * deltas[k * stride] * deltas[k * stride];
          trace += rows.weights[e] * energies[k];
          weight += rows.weights[e];
        }
        inflation[i] = adaptive.next(inflation[i], departures, trace, weight);
      });
}

}  // namespace Kairos::Details
