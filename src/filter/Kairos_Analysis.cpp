#include "filter/Kairos_Analysis.hpp"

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

kairos_shape Cycle::shape(int64_t batchPoints) const {
  kairos_shape shape{members.analysed, members.innovations(), 1, CallScope::threads(), batchPoints, 1, 0, 0};
  for (const Group &group : groups) {
    int64_t dofs = 0;
    for (const StateField &field : group.fields) dofs += field.rows.dofs;
    shape.dofs = std::max(shape.dofs, dofs);
    shape.fields = std::max(shape.fields, int(group.fields.size()));
  }
  return shape;
}

StateField identityField(const Array<double> &storage, const Members &members, int64_t points) {
  const int m = members.analysed;
  const int64_t size = TransformArray::sizeOfOne(m);
  double *data = storage.data();
  forEach(
      "Kairos::identity", points * m, KOKKOS_LAMBDA(int64_t row) {
        for (int j = 0; j <= m; j++) data[row * (m + 1) + j] = j == row % m;
      });
  double *control = members.control < 0 || points == 0 ? nullptr : data + m;
  return {"identity", {data, control, 0, m, size, m + 1, 1, NAN, -INFINITY, INFINITY}, data, 0, points};
}

StateField beforeRotation(StateField field, const Settings &settings) {
  if (settings.rotationSeed) field.rows.lower = -INFINITY, field.rows.upper = INFINITY;
  return field;
}

void rotate(RowUpdate &rows, const State &state, int members, const Array<double> &rotation) {
  if (rotation.size() == 0) return;
  for (const StateField &field : state.fields())
    rows.apply(field.rows, field.points, {members, rotation.data(), true}, noRelaxation);
}

void afterFirstWrite(const std::function<void()> &work) {
  try {
    work();
  } catch (...) {
    fail(KAIROS_ERROR_INCOMPLETE, "after the ensemble had begun to change: ", currentCause().message);
  }
}

}  // namespace Kairos::Details
