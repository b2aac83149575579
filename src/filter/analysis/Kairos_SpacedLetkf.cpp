#include "analysis/Kairos_SpacedLetkf.hpp"

#include <numeric>

namespace Kairos::Details {
namespace {

/// Listed point i's mean of a number per reference.
template <class T>
KOKKOS_INLINE_FUNCTION double interpolated(const kairos_interpolation &from, int64_t i, const T *values) {
  double sum = 0;
  for (int64_t e = i * from.corners; e < (i + 1) * from.corners; e++)
    sum += from.coefficients[e] * values[from.references[e]];
  return sum;
}

/// A point has observations if any of its references does.
KOKKOS_INLINE_FUNCTION int32_t interpolatedCount(const kairos_interpolation &from, int64_t i, const int32_t *used) {
  const double count = interpolated(from, i, used);
  return count > 0 && count < 1 ? 1 : int32_t(round(count));
}

void findUsed(int32_t *into, const kairos_interpolation &from, const int32_t *used) {
  forEach(
      "Kairos::Spaced::findUsed", from.count, KOKKOS_LAMBDA(int64_t i) {
        if (from.points[i] >= 0) into[from.points[i]] = interpolatedCount(from, i, used);
      });
}

int64_t countUnobserved(const kairos_interpolation &from, const int32_t *used) {
  return countIf(
      "Kairos::Spaced::countUnobserved", from.count,
      KOKKOS_LAMBDA(int64_t i) { return interpolated(from, i, used) == 0; });
}

void renumber(int32_t *into, const int32_t *points, int64_t count, const int32_t *numbers) {
  forEach(
      "Kairos::Spaced::renumber", count, KOKKOS_LAMBDA(int64_t i) { into[i] = numbers[points[i]]; });
}

void copyInflation(double *into, const double *inflation, const int32_t *places, int64_t points) {
  forEach(
      "Kairos::Spaced::copyInflation", points, KOKKOS_LAMBDA(int64_t i) {
        if (places[i] >= 0) into[places[i]] = inflation[i];
      });
}

void interpolateRecord(const PointRecord &record, const kairos_interpolation &from, const int32_t *usedAt,
                       const double *signalAt, const double *inflationAt, const double *inflation) {
  int32_t *used = record.used.data();
  double *signals = record.signal.data(), *inflations = record.inflation.data();
  forEach(
      "Kairos::Spaced::record", from.count, KOKKOS_LAMBDA(int64_t i) {
        const int32_t point = from.points[i];
        used[point] = interpolatedCount(from, i, usedAt), signals[point] = interpolated(from, i, signalAt);
        inflations[point] = inflationAt ? interpolated(from, i, inflationAt) : inflation[point];
      });
}

/// A point's ρ changes as its references' do.
void interpolateAdaptation(double *next, const double *inflation, const AdaptiveInflation &adaptive,
                           const kairos_interpolation &from, const double *before, const double *after) {
  forEach(
      "Kairos::Spaced::adapt", from.count, KOKKOS_LAMBDA(int64_t i) {
        const double change = interpolated(from, i, after) - interpolated(from, i, before),
                     rho = inflation[from.points[i]];
        next[from.points[i]] = change == 0 ? rho : adaptive.bounded(rho + change);
      });
}

kairos_interpolation interpolationIn(const References &references, const References::Block &block) {
  const int64_t first = block.first * references.corners();
  return {block.count,
          references.corners(),
          references.points() + block.first,
          0,
          references.references() + first,
          references.coefficients() + first,
          nullptr};
}

kairos_batch batchOf(const kairos_interpolation &from, int64_t points, const std::vector<kairos_solver_field> &fields,
                     const kairos_relaxation &relaxation, const double *inflation, const int32_t *used) {
  kairos_batch batch{};
  batch.points = points, batch.interpolation = &from;
  batch.fields = fields.data(), batch.field_count = int(fields.size());
  batch.relaxation = relaxation, batch.inflation = inflation, batch.used = used;
  return batch;
}

}  // namespace

void SpacedLetkf::reserve(const Task &task, int card) {
  const References &references = *task.references;
  int64_t mostReferences = 0, mostPoints = 0;
  std::vector<int64_t> ends;
  for (const References::Block &block : references.blocks()) {
    mostReferences = std::max(mostReferences, block.references), mostPoints = std::max(mostPoints, block.count);
    ends.push_back(block.firstReference + block.references);
  }
  const double *inflation =
      Details::reserve(referenceInflation_, "Kairos::Spaced::referenceInflation", references.count());
  Task &inner = ofReferences_.emplace(Task{task.ranks, task.settings, task.members, task.labels, task.screening,
                                           task.localizer, task.solver, task.timings, references.count(), inflation});
  inner.batchEnds = std::move(ends), inner.progress = task.progress;
  if (task.settings.inflation.adaptive)
    inner.nextInflation = allocate<Array<double>>("Kairos::inflation", inner.points);
  if (task.record) inner.record.emplace(inner.points);
  for (const auto &[types, group] : task.groups) {
    Weights &weights = weights_[types];
    if (weights.members != task.members.analysed || int64_t(weights.used.size()) < mostReferences)
      weights = {}, weights = Weights(task.members.analysed, mostReferences, false);
    inner.groups[types].weights = weights;
    for (const StateField &field : group.fields) inner.groups[types].served.push_back(&field);
  }
  letkf_.reserve(inner, card);

  interpolation_.reserve(task.shape(), isaOf(task.settings));
  Details::reserve(inflation_, "Kairos::Spaced::inflation", task.points);
  Details::reserve(used_, "Kairos::Spaced::used", task.points);
  Details::reserve(observed_, "Kairos::Spaced::observed", mostReferences);
  if (task.groups.empty() || !task.groups.begin()->second.weights) return;
  std::vector<int32_t> places(task.points, -1);
  if (!task.listed) std::iota(places.begin(), places.end(), 0);
  for (size_t i = 0; task.listed && i < task.listed->size(); i++) places[(*task.listed)[i]] = int32_t(i);
  placesInWeights_ = upload("Kairos::Spaced::places", places);
  Details::reserve(listedPlaces_, "Kairos::Spaced::listed", mostPoints);
}

void SpacedLetkf::gather(const Task &task) {
  const double general = task.settings.inflation.multiplicative;
  if (task.inflation) {
    copyOnDevice(inflation_.data(), task.inflation, task.points);
  } else {
    fill("Kairos::Spaced::inflation", inflation_.data(), task.points, general);
  }
  fill("Kairos::Spaced::inflation", referenceInflation_.data(), ofReferences_->points, general);
  if (task.ranks.any(task.inflation)) {
    const auto nearest = task.references->ofNearest(
        task.ranks, task.ranks.agree([&] { return download(inflation_.data(), task.points); }));
    copyToDevice(referenceInflation_.data(), nearest.data(), nearest.size());
  }
  letkf_.gather(*ofReferences_);
}

void SpacedLetkf::check(const Task &) { letkf_.check(*ofReferences_); }

Tally SpacedLetkf::solve(const Task &task) {
  const Task &inner = *ofReferences_;
  Tally tally;
  for (const References::Block &block : task.references->blocks()) {
    const int64_t first = block.firstReference;
    letkf_.solveRange(inner, first, first + block.references, observed_.data());
    kairos_interpolation from = interpolationIn(*task.references, block);
    tally.unobservedPoints += countUnobserved(from, observed_.data());
    if (task.record)
      interpolateRecord(*task.record, from, inner.record->used.data() + first, inner.record->signal.data() + first,
                        task.settings.inflation.finiteSize ? inner.record->inflation.data() + first : nullptr,
                        inflation_.data());
    if (task.settings.inflation.adaptive) {
      interpolateAdaptation(task.nextInflation.data(), inflation_.data(), AdaptiveInflation(task.settings.inflation),
                            from, inner.inflation + first, inner.nextInflation.data() + first);
    }
    for (const auto &[types, group] : task.groups) {
      const Weights &ofReferences = weights_.at(types);
      from.transforms = ofReferences.transforms.data();
      if (group.weights) keepWeights(task, *group.weights, from, ofReferences.used.data());
      if (!group.weights) tally.maskedRows += updateFields(task, group.fields, from, ofReferences.used.data());
    }
  }
  return tally;
}

int64_t SpacedLetkf::updateFields(const Task &task, const std::vector<StateField> &all, kairos_interpolation from,
                                  const int32_t *used) {
  findUsed(used_.data(), from, used);
  int64_t masked = 0;
  for (const FieldRun &run : runsOfFields(all, 0, task.points)) {
    if (run.fields.empty()) continue;
    from.first = run.first;
    masked += interpolation_.update(batchOf(from, run.count, run.fields, relaxationOf(task.settings.inflation),
                                            inflation_.data() + run.first, used_.data() + run.first));
  }
  return masked;
}

void SpacedLetkf::keepWeights(const Task &task, const Weights &weights, kairos_interpolation from,
                              const int32_t *used) {
  const auto count = int64_t(weights.used.size());
  const bool isFirstBlock = from.points == task.references->points();
  const std::vector<kairos_solver_field> identity{weightRows(weights.transforms.data(), task.members)};
  if (isFirstBlock) {
    fillWithIdentity(weights.transforms.data(), task.members.analysed, count);
    copyInflation(weights.inflation.data(), inflation_.data(), placesInWeights_.data(), task.points);
  }
  renumber(listedPlaces_.data(), from.points, from.count, placesInWeights_.data());
  from.points = listedPlaces_.data();
  findUsed(weights.used.data(), from, used);
  interpolation_.update(batchOf(from, count, identity, noRelaxation, weights.inflation.data(), weights.used.data()));
}

}  // namespace Kairos::Details
