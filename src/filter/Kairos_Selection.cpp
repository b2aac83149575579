#include "filter/Kairos_Selection.hpp"

namespace Kairos::Details {
namespace {

/// Puts `value` in place of the least of a heap.
KOKKOS_INLINE_FUNCTION void replaceLeast(double *heap, int64_t size, double value) {
  int64_t node = 0;
  for (int64_t child = 1; child < size; child = 2 * node + 1) {
    if (child + 1 < size && heap[child + 1] < heap[child]) child++;
    if (heap[child] >= value) break;
    heap[node] = heap[child];
    node = child;
  }
  heap[node] = value;
}

/// Turns counts in offsets[1 … count] into offsets.
void accumulateOffsets(size_t *offsets, int64_t count) {
  fill("Kairos::Selection::firstOffset", offsets, 1, size_t(0));
  Kokkos::parallel_scan(
      "Kairos::Selection::offsets", Range(0, count + 1), KOKKOS_LAMBDA(int64_t i, size_t & sum, bool last) {
        sum += offsets[i];
        if (last) offsets[i] = sum;
      });
}

}  // namespace

void Selection::reserve(int64_t rows, int64_t entries) {
  Details::reserve(offsets_, "Kairos::Selection::offsets", rows + 1);
  Details::reserve(columns_, "Kairos::Selection::columns", entries);
  Details::reserve(weights_, "Kairos::Selection::weights", entries);
}

Rows Selection::select(const Rows &rows, const double *eligible, int64_t most) {
  size_t *offsets = offsets_.data();
  int32_t *columns = columns_.data();
  double *weights = weights_.data();
  forEach(
      "Kairos::Selection::count", rows.count, KOKKOS_LAMBDA(int64_t i) {
        int64_t count = 0;
        for (size_t e = rows.offsets[i]; e < rows.offsets[i + 1]; e++)
          count += rows.weights[e] > 0 && eligible[rows.columns[e]] >= 0;
        offsets[i + 1] = count < most ? count : most;
      });
  accumulateOffsets(offsets, rows.count);
  forEach(
      "Kairos::Selection::fill", rows.count, KOKKOS_LAMBDA(int64_t i) {
        const int64_t count = int64_t(offsets[i + 1] - offsets[i]);
        const size_t begin = rows.offsets[i], end = rows.offsets[i + 1];
        double *kept = weights + offsets[i], least = 0;
        int64_t ties = 0;
        if (count == most) {  // the row's own space first serves as a heap of its greatest weights
          for (int64_t k = 0; k < count; k++) kept[k] = 0;
          for (size_t e = begin; e < end; e++) {
            if (rows.weights[e] > kept[0] && eligible[rows.columns[e]] >= 0) replaceLeast(kept, count, rows.weights[e]);
          }
          least = kept[0];
          for (int64_t k = 0; k < count; k++) ties += kept[k] == least;
        }
        for (size_t e = begin, filled = offsets[i]; e < end; e++) {
          const double q = rows.weights[e];
          if (eligible[rows.columns[e]] < 0 || q < least || (q == least && ties-- <= 0)) continue;
          columns[filled] = rows.columns[e];
          weights[filled++] = q;
        }
      });
  return {rows.count, offsets, columns, weights};
}

}  // namespace Kairos::Details
