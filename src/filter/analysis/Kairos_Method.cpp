#include "analysis/Kairos_Method.hpp"

#include <set>

namespace Kairos::Details {

PointRecord::PointRecord(int64_t points)
    : used(allocate<Array<int32_t>>("Kairos::PointRecord::used", points)),
      signal(allocate<Array<double>>("Kairos::PointRecord::signal", points)),
      inflation(allocate<Array<double>>("Kairos::PointRecord::inflation", points)) {
  fill("Kairos::PointRecord::clear", used.data(), points, 0);
  fill("Kairos::PointRecord::clear", signal.data(), points, 0.0);
}

void PointRecord::note(int64_t first, int64_t count, const kairos_batch &batch, int step) const {
  int32_t *counts = used.data() + first;
  double *signals = signal.data() + first, *inflations = inflation.data() + first;
  forEach(
      "Kairos::PointRecord::note", count, KOKKOS_LAMBDA(int64_t i) {
        inflations[i] = batch.inflation[i * step];
        if (!batch.signal) return;
        if (batch.used[i * step] > counts[i]) counts[i] = batch.used[i * step];
        signals[i] = fmax(signals[i], batch.signal[i * step]);
      });
}

kairos_shape Task::shape() const {
  kairos_shape shape{
      members.analysed, members.innovations(), 1, CallScope::threads(), points, 1, 0, 0, augmented != nullptr, 0};
  for (const auto &[types, group] : groups) {
    int64_t dofs = group.weights ? members.analysed : 0;
    for (const StateField &field : group.fields) dofs += field.rows.dofs;
    shape.dofs = std::max(shape.dofs, dofs);
    shape.fields = std::max(shape.fields, int(group.fields.size()));
    shape.may_be_single |= precisionFor(settings, group.served) != KAIROS_DOUBLE_ONLY;
    for (const StateField &field : group.fields)
      shape.may_be_single |= precisionFor(settings, {&field}) != KAIROS_DOUBLE_ONLY;
  }
  if (!localizer) return shape;
  shape.longest_row = localizer->lengths().longest();
  shape.observations = localizer->halo().size();
  return shape;
}

bool Task::readsRows() const {
  return settings.inflation.finiteSize ||
         std::any_of(groups.begin(), groups.end(), [](const auto &group) { return bool(group.second.take); });
}

std::vector<FieldRun> runsOfFields(const std::vector<StateField> &all, int64_t first, int64_t end) {
  std::set<int64_t> cuts{end};
  for (const StateField &field : all) {
    for (const int64_t cut : {field.first, field.first + field.points}) {
      if (cut > first && cut < end) cuts.insert(cut);
    }
  }
  std::vector<FieldRun> runs;
  for (const int64_t cut : cuts) {
    FieldRun &run = runs.emplace_back(FieldRun{first, cut - first, {}, {}});
    for (const StateField &field : all) {
      if (first < field.first || first >= field.first + field.points) continue;
      run.fields.push_back(fromPoint(field.rows, first - field.first));
      run.sources.push_back(&field);
    }
    first = cut;
  }
  return runs;
}

kairos_batch partOf(kairos_batch batch, int64_t first, int64_t count) {
  batch.points = count;
  batch.offsets += first;
  batch.inflation += first;
  batch.trace += first;
  batch.used += first;
  if (batch.signal) batch.signal += first;
  return batch;
}

double greatestInflation(const Task &task) {
  const double *inflation = task.inflation;
  if (task.points == 0) return 0;
  if (!inflation) return task.settings.inflation.multiplicative;
  return reduce<Kokkos::Max<double>>(
      "Kairos::greatestInflation", task.points, KOKKOS_LAMBDA(int64_t i) { return inflation[i]; });
}

}  // namespace Kairos::Details
