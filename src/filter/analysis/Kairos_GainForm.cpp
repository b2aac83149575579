#include "analysis/Kairos_GainForm.hpp"

#include "solver/Kairos_Products.hpp"

using kairos_real = double;
#define KAIROS_ROW_FUNCTION \
  template <class Row>      \
  KOKKOS_INLINE_FUNCTION
#define KAIROS_ROW_PART 1
#define KAIROS_ROW_BOUNDED kairos_bounded
#include "solver/finish_row.h"

namespace Kairos::Details {
namespace {

constexpr size_t gainPieceBytes = onHost ? size_t(16) << 20 : size_t(1) << 30;  // on the host, per thread
constexpr int64_t fewestGainPoints = 16;                                        // likewise, to fill the solver's lanes

/// A piece's rows, by point and dof. Each has x̃ and later u; then u·S̃ᵀS; and three numbers.
struct GainRows {
  enum { Mean, Changes, Increment, Numbers };
  Augmentation sizes;
  int dofs;
  double *data;

  static KOKKOS_INLINE_FUNCTION int widthFor(const Augmentation &sizes) {
    return sizes.columns() + sizes.own() + Numbers;
  }
  KOKKOS_INLINE_FUNCTION int width() const { return widthFor(sizes); }
  KOKKOS_INLINE_FUNCTION double *of(int64_t point, int64_t dof) const { return data + (point * dofs + dof) * width(); }
  KOKKOS_INLINE_FUNCTION double *numbersOf(double *row) const { return row + width() - Numbers; }
};

/// One field's part of a piece.
struct GainField {
  GainRows rows;
  struct {
    kairos_solver_field rows, statics;
    const double *modes;
  } field;
  int64_t firstRow;  // in the field
  int firstDof;      // in the piece

  KOKKOS_INLINE_FUNCTION double *rowOf(int64_t i) const {
    return rows.of(i / field.rows.dofs, firstDof + i % field.rows.dofs);
  }
};

/// Returns whether the row is masked.
struct AugmentRow : GainField {
  KOKKOS_INLINE_FUNCTION bool operator()(int64_t i) const {
    const Augmentation &sizes = rows.sizes;
    const StateRow state(field.rows, firstRow + i);
    const double mean = state.mean(sizes.members), ownScale = sizes.ownScale(), staticScale = sizes.staticScale();
    const bool masked = !kairos_is_finite(mean);
    double *row = rowOf(i), *own = row + sizes.columns(), *ofStatics = row + sizes.modes * sizes.own();
    const double staticMean = sizes.statics ? StateRow(field.statics, firstRow + i).mean(sizes.statics) : NAN;
    const auto statics = [&](int j) {
      return kairos_is_finite(staticMean) ? StateRow(field.statics, firstRow + i)[j] - staticMean : 0;
    };
    int changes = 0;
    for (int j = 0; j < sizes.own(); j++) changes |= (own[j] = masked ? 0 : state[j] - mean) != 0;
    for (int j = 0; j < sizes.statics && !masked; j++) changes |= statics(j) != 0;
    for (int mode = 0; mode < sizes.modes; mode++) {
      const double factor = masked ? 0 : field.modes ? field.modes[i % field.rows.dofs * sizes.modes + mode] : 1;
      for (int j = 0; j < sizes.own(); j++) row[mode * sizes.members + j] = factor * ownScale * own[j];
      for (int j = 0; j < sizes.statics; j++) ofStatics[mode * sizes.statics + j] = factor * staticScale * statics(j);
    }
    rows.numbersOf(row)[GainRows::Mean] = mean, rows.numbersOf(row)[GainRows::Changes] = changes;
    return masked;
  }
};

/// Parts the solver's result into the increment and u, and finds u·S̃ᵀS in the cheaper order.
struct MultiplyByObservations {
  static constexpr int gatheredRows = 64;
  GainRows rows;
  kairos_batch batch;
  int64_t ownStart, slotSize;
  double *scratch;

  static int64_t slotSizeFor(const Augmentation &sizes) {
    return blasAligned(int64_t(sizes.columns() + gatheredRows) * sizes.own() +
                       gatheredRows * int64_t(sizes.columns() + sizes.own()));
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t point) const {
    const int n = rows.sizes.columns(), m = rows.sizes.own(), dofs = rows.dofs;
    teamFor(team, dofs, [&](int dof) {
      double *row = rows.of(point, dof), sum = 0;
      for (int j = 0; j < n; j++) sum += row[j];
      const double increment = batch.used[point] ? sum / n : 0;
      for (int j = 0; j < n; j++) row[j] -= increment;
      for (int j = 0; j < m; j++) row[n + j] = 0;
      rows.numbersOf(row)[GainRows::Increment] = increment;
    });
    if (m == 0 || batch.used[point] == 0) return;
    double *wide = scratch + slot * slotSize, *own = wide + gatheredRows * n, *product = own + gatheredRows * m;
    const Matrix u = matrixAt(rows.of(point, 0), dofs, n, rows.width()),
                 result = matrixAt(rows.of(point, 0) + n, dofs, m, rows.width());
    for (size_t first = batch.offsets[point], begin = first, end = batch.offsets[point + 1]; begin < end;
         begin += gatheredRows) {
      const int count = int(end - begin < gatheredRows ? end - begin : gatheredRows);
      teamFor(team, count, [&](int k) {
        const double *row = batch.observations.rows + batch.columns[begin + k] * batch.observations.stride;
        const double q = batch.weights[begin + k];
        for (int j = 0; j < n; j++) wide[k * n + j] = row[j];
        for (int j = 0; j < m; j++) own[k * m + j] = q * row[ownStart + j];
      });
      const Matrix left = transposeAt(wide, count, n, n), right = matrixAt(own, count, m, m);
      if (dofs > m) {
        multiplyFast(team, left, right, begin > first, matrixAt(product, n, m, m));
      } else {
        multiplyFast(team, u, left, 0, matrixAt(product, dofs, count, count));
        multiplyFast(team, matrixAt(product, dofs, count, count), right, 1, result);
      }
    }
    if (dofs > m) multiplyFast(team, u, matrixAt(product, n, m, m), 0, result);
  }
};

/// For finish_row.h.
struct GainRow {
  StateRow state;
  int members;
  double mean, ofForecast, ofProduct;
  const double *product;  // null for a single member

  friend KOKKOS_INLINE_FUNCTION int row_parts(const GainRow *row) { return row->members; }
  friend KOKKOS_INLINE_FUNCTION double row_sum(const GainRow *, double x) { return x; }
  friend KOKKOS_INLINE_FUNCTION void read_part(const GainRow *row, int j, bool, double *f, double *a) {
    *f = row->state[j] - row->mean, *a = row->product ? row->ofForecast * *f - row->ofProduct * row->product[j] : 0;
  }
  friend KOKKOS_INLINE_FUNCTION void write_part(const GainRow *row, int j, const double *member) {
    row->state.set(j, *member);
  }
};

struct FinishGainRow : GainField {
  kairos_batch batch;

  KOKKOS_INLINE_FUNCTION void operator()(int64_t i) const {
    const Augmentation &sizes = rows.sizes;
    const int64_t point = i / field.rows.dofs;
    const double rho = batch.inflation[point], *numbers = rows.numbersOf(rowOf(i));
    if (numbers[GainRows::Changes] == 0 || kairos_is_untouched(&batch.relaxation, batch.used[point], rho)) return;
    const GainRow row{{field.rows, firstRow + i},
                      sizes.members,
                      numbers[GainRows::Mean],
                      sqrt(rho),
                      sizes.own() ? rho / (2 * sizes.ownScale()) : 0,
                      sizes.own() ? rowOf(i) + sizes.columns() : nullptr};
    kairos_finish_row(&row, &batch.relaxation, &field.rows, row.mean + numbers[GainRows::Increment], 1);
  }
};

}  // namespace

void GainForm::reserve(const Task &task, int card) {
  Task &inner = inner_.emplace(task);
  for (auto &[types, group] : inner.groups) {
    group.take = [this, fields = &group.fields](int64_t first, const kairos_batch &batch) {
      return update(*fields, first, batch);
    };
  }
  letkf_.reserve(inner, card);

  const Augmentation &sizes = *task.augmented;
  const kairos_shape shape = task.shape();
  const int64_t perPoint = shape.dofs * GainRows::widthFor(sizes), threads = onHost ? shape.threads : 1;
  requireLocalCount(perPoint, "augmented values at a point");
  pieceSize_ = std::max<int64_t>(fewestGainPoints, int64_t(gainPieceBytes / sizeof(double)) / perPoint /
                                                       fewestGainPoints * fewestGainPoints) *
               threads;
  pieceSize_ = std::min(pieceSize_, std::max<int64_t>(task.points, 1));
  Details::reserve(rows_, "Kairos::GainForm::rows", pieceSize_ * perPoint);
  slotSize_ = MultiplyByObservations::slotSizeFor(sizes);
  slots_ = teamSlots(slotSize_ * sizeof(double));
  Details::reserve(scratch_, "Kairos::GainForm::scratch", slots_ * slotSize_);
}

int64_t GainForm::update(const std::vector<StateField> &all, int64_t first, const kairos_batch &batch) {
  int64_t masked = 0;
  for (const FieldRun &run : runsOfFields(all, first, first + batch.points)) {
    for (int64_t begin = run.first, end = run.first + run.count; begin < end; begin += pieceSize_) {
      kairos_batch piece = partOf(batch, begin - first, std::min(pieceSize_, end - begin));
      if (run.fields.empty()) piece.signal = nullptr;
      if (!run.fields.empty()) masked += updatePiece(run, begin, piece);
      if (inner_->record) inner_->record->note(begin, piece.points, piece, 1);
    }
  }
  return masked;
}

int64_t GainForm::updatePiece(const FieldRun &run, int64_t first, kairos_batch piece) {
  const Task &task = *inner_;
  GainRows rows{*task.augmented, 0, rows_.data()};
  for (const kairos_solver_field &field : run.fields) rows.dofs += int(field.dofs);
  const auto forFields = [&](const auto &visit) {
    int dof = 0;
    for (const StateField *source : run.sources) {
      GainField field{
          rows,
          {source->rows, source->statics, task.modes ? task.modes + source->firstDof * rows.sizes.modes : nullptr},
          (first - source->first) * source->rows.dofs,
          dof};
      visit(field, piece.points * source->rows.dofs);
      dof += int(source->rows.dofs);
    }
  };
  int64_t masked = 0;
  forFields([&](const GainField &field, int64_t count) {
    masked += countIf("Kairos::GainForm::augment", count, AugmentRow{field});
  });

  const kairos_solver_field augmented{rows.data,    nullptr, 0,   rows.dofs, int64_t(rows.dofs) * rows.width(),
                                      rows.width(), 1,       NAN, -INFINITY, INFINITY};
  kairos_batch solved = piece;
  solved.fields = &augmented, solved.field_count = 1, solved.relaxation = noRelaxation;
  solved.precision = precisionFor(task.settings, run.sources);
  task.solver.update(solved);

  const SerialBlas serial;
  forEachTeam("Kairos::GainForm::multiply", slots_, piece.points,
              MultiplyByObservations{rows, piece, task.screening.ownStart(), slotSize_, scratch_.data()});
  forFields([&](const GainField &field, int64_t count) {
    forEach("Kairos::GainForm::finish", count, FinishGainRow{field, piece}, 64);
  });
  return masked;
}

}  // namespace Kairos::Details
