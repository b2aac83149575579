// Runs the steps of rows.h where the rows are.
#include "localization/Kairos_Selection.hpp"

namespace Kairos::Details {
namespace {

void measureRows(const kairos_measurement &task) {
  forEach(
      "Kairos::measureRows", task.rows.count, KOKKOS_LAMBDA(int64_t i) { kairos_measure_row(&task, i); });
}

void selectRows(const kairos_selection &task, int64_t count) {
  forEach(
      "Kairos::selectRows", count, KOKKOS_LAMBDA(int64_t i) { kairos_select_row(&task, i); });
}

void findOffsets(size_t *offsets, const int32_t *used, int64_t most, int64_t count) {
  Kokkos::parallel_scan(
      "Kairos::Selection::offsets", Range(0, count + 1), KOKKOS_LAMBDA(int64_t i, size_t & sum, bool last) {
        if (last) offsets[i] = sum;
        const int64_t length = i < count ? used[i] : 0;
        sum += length < most ? length : most;
      });
}

template <class Task>
void runOnCard(int card, const char *(*kernel)(const Task *, int64_t), const Task &task, int64_t count) {
  const CardScope scope(card);
  if (const char *cause = kernel(&task, count)) fail(KAIROS_ERROR_DEVICE, cause);
}

}  // namespace

void RowSums::reserve(int card, int64_t rows, bool withMoments) {
  card_ = card;
  const int64_t momentsPerRow = withMoments ? 2 : 0, onCard = card == noCard ? 0 : rows;
  Details::reserve(trace, "Kairos::RowSums::trace", rows);
  Details::reserve(used, "Kairos::RowSums::used", rows);
  Details::reserve(moments, "Kairos::RowSums::moments", momentsPerRow * rows);
  cardTrace_.reserve(card, "Kairos::RowSums::trace", onCard);
  cardUsed_.reserve(card, "Kairos::RowSums::used", onCard);
  cardMoments_.reserve(card, "Kairos::RowSums::moments", momentsPerRow * onCard);
}

void RowSums::measure(const kairos_rows &rows, const double *energies, const double *departures) const {
  const kairos_measurement task{rows,
                                energies,
                                cardTrace_.standIn(trace.data()),
                                cardUsed_.standIn(used.data()),
                                departures,
                                cardMoments_.standIn(moments.data())};
  card_ == noCard ? measureRows(task) : runOnCard(card_, kairos_measure_on_gpu, task, rows.count);
  cardTrace_.deliver(trace.data(), rows.count);
  cardUsed_.deliver(used.data(), rows.count);
  if (departures) cardMoments_.deliver(moments.data(), 2 * rows.count);
}

void RowSums::findObserved(const kairos_rows &rows, const double *energies) const {
  measureRows({rows, energies, nullptr, used.data(), nullptr, nullptr});
}

void Selection::reserve(int card, int64_t rows, int64_t entries) {
  card_ = card;
  Details::reserve(offsets_, "Kairos::Selection::offsets", rows + 1);
  cardOffsets_.reserve(card, "Kairos::Selection::offsets", card == noCard ? 0 : rows + 1);
  columns_.reserve(card, "Kairos::Selection::columns", entries);
  weights_.reserve(card, "Kairos::Selection::weights", entries);
}

kairos_rows Selection::select(const kairos_rows &rows, const double *eligible, const int32_t *used,
                              int64_t most) const {
  const int64_t count = rows.count;
  findOffsets(offsets_.data(), used, most, count);
  const kairos_selection task{
      rows, eligible, most, cardOffsets_.reach(offsets_.data(), count + 1), columns_.data(), weights_.data()};
  card_ == noCard ? selectRows(task, count) : runOnCard(card_, kairos_select_on_gpu, task, count);
  return {count, task.offsets, task.columns, task.weights};
}

}  // namespace Kairos::Details
