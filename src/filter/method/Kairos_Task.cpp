// The figures per point.
#include "method/Kairos_Task.hpp"

namespace Kairos::Details {

void PointRecord::note(int64_t first, int64_t count, const kairos_batch &batch, int step) const {
  int32_t *counts = used.data() + first;
  double *signals = signal.data() + first;
  double *inflations = inflation.data() + first;
  forEach(
      "Kairos::PointRecord::note", count, KOKKOS_LAMBDA(int64_t i) {
        inflations[i] = batch.inflation[i * step];
        if (!batch.signal) return;
        if (batch.used[i * step] > counts[i]) counts[i] = batch.used[i * step];
        signals[i] = fmax(signals[i], batch.signal[i * step]);
      });
}

PointFigures::PointFigures(const Settings &settings, int64_t points, const double *given)
    : count(points), general(settings.inflation.multiplicative), inflation(given) {
  if (settings.inflation.adaptive) {
    nextInflation = allocate<Array<double>>("Kairos::inflation", points);
    copyInflation(nextInflation.data(), 0, points);
  }
  if (!settings.diagnostics) return;
  record = PointRecord{allocate<Array<int32_t>>("Kairos::PointRecord::used", points),
                       allocate<Array<double>>("Kairos::PointRecord::signal", points),
                       allocate<Array<double>>("Kairos::PointRecord::inflation", points)};
  fill("Kairos::PointRecord::clear", record->used.data(), points, 0);
  fill("Kairos::PointRecord::clear", record->signal.data(), points, 0.0);
  copyInflation(record->inflation.data(), 0, points);
}

void PointFigures::copyInflation(double *into, int64_t first, int64_t points) const {
  const double *given = inflation;
  const double otherwise = general;
  forEach(
      "Kairos::copyInflation", points, KOKKOS_LAMBDA(int64_t i) { into[i] = given ? given[first + i] : otherwise; });
}

double PointFigures::greatestInflation() const {
  const double *given = inflation;
  if (count == 0) return 0;
  if (!given) return general;
  return reduce<Kokkos::Max<double>>(
      "Kairos::greatestInflation", count, KOKKOS_LAMBDA(int64_t i) { return given[i]; });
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

}  // namespace Kairos::Details
