// The solver updates rows, so weights are the analysis of well-chosen rows. The letters are those of doc/gain.md.
//
//   plain       The rows of the identity become the transform itself.
//   hybrid      The members are the first m of the n columns. So √ρ·X − X̃·f(T̃)·S̃ᵀS is X̃ times the first m columns of
//               T̃^(−1/2), into which the first m rows of the identity turn.
//   modulated   The solver applies 2·f(T̃)/ρ in place of the root, here to the m rows of SᵀS̃.
//
// The last two also need the mean's weights w. A solver that cannot report them gets all n rows of the identity as
// well, whose means then move by w.
#include "method/Kairos_WeightFinder.hpp"

#include "solver/Kairos_Products.hpp"

namespace Kairos::Details {
namespace {

/// Each point has `rows` rows of n + 1 numbers, of which the last is the control member's.
kairos_solver_field rowsAt(double *data, int rows, int n, int innovations) {
  double *control = innovations > 1 ? data + n : nullptr;
  return {data, control, 0, rows, int64_t(rows) * (n + 1), n + 1, 1, NAN, -INFINITY, INFINITY};
}

/// The first `own` rows of each point start the identity, and so do those after them.
void fillWithIdentity(const kairos_solver_field &field, int own, int n, int64_t points) {
  auto *data = static_cast<double *>(field.data);
  const int64_t rows = field.dofs;
  forEach(
      "Kairos::WeightFinder::identity", points * rows, KOKKOS_LAMBDA(int64_t r) {
        for (int j = 0; j <= n; j++) data[r * (n + 1) + j] = 0;
        data[r * (n + 1) + (r % rows < own ? r % rows : r % rows - own)] = 1;
      });
}

/// Writes SᵀS̃ into a point's first rows.
struct CrossProductKernel {
  static constexpr int gatheredRows = onHost ? 128 : 32;
  kairos_batch batch;
  kairos_solver_field rows;
  int m, n;
  int64_t ownStart;
  const double *products;  // or null
  double *scratch;

  static KOKKOS_INLINE_FUNCTION int64_t slotSize(int m, int n) { return blasAligned(int64_t(gatheredRows) * (m + n)); }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t point) const {
    double *result = static_cast<double *>(rows.data) + point * rows.point_stride;
    teamFor(team, m, n, [&](int j, int c) { result[j * (n + 1) + c] = products ? products[j * n + c] : 0; });
    if (products || batch.used[point] == 0) return;

    double *wide = scratch + slot * slotSize(m, n);
    double *own = wide + gatheredRows * n;
    const size_t end = batch.offsets[point + 1];
    for (size_t begin = batch.offsets[point]; begin < end; begin += gatheredRows) {
      const int count = int(end - begin < gatheredRows ? end - begin : gatheredRows);
      teamFor(team, count, [&](int k) {
        const double *row = batch.observations.rows + batch.columns[begin + k] * batch.observations.stride;
        const double q = batch.weights[begin + k];
        for (int c = 0; c < n; c++) wide[k * n + c] = row[c];
        for (int j = 0; j < m; j++) own[k * m + j] = q * row[ownStart + j];
      });
      multiplyFast(team, transposeAt(own, count, m, m), matrixAt(wide, count, n, n), 1, matrixAt(result, m, n, n + 1));
    }
  }
};

/// Turns a point's solved rows into its weights.
struct AssemblyKernel {
  Augmentation sizes;
  WeightShape shape;
  int innovations;
  kairos_solver_field rows;
  bool hasMeanWeights;  // or else they are taken from the rows of the identity
  double *meanWeights;
  const double *inflation;
  double *weights;

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int, int64_t point) const {
    const int m = sizes.members;
    const int n = sizes.columns();
    const int own = sizes.own();
    double *solved = static_cast<double *>(rows.data) + point * rows.point_stride;
    double *w = meanWeights + point * innovations * n;

    // The solver has added each row's increment to it, which only a row of the identity is to keep.
    teamFor(team, hasMeanWeights ? own : own + n, [&](int r) {
      double *row = solved + int64_t(r) * (n + 1);
      double sum = 0;
      for (int c = 0; c < n; c++) sum += row[c];
      if (r >= own) w[r - own] = (sum - 1) / n;
      if (r >= own && innovations > 1) w[n + r - own] = row[n];
      row[n] = sum / n;
    });

    const double rho = inflation[point];
    const double factor = own == 0 ? 0 : (sizes.modulated ? -rho / 2 : 1) / sizes.ownScale();
    double *result = weights + point * shape.size();
    teamFor(team, shape.parts, shape.inputs(), [&](int part, int input) {
      double *row = result + part * shape.partSize() + int64_t(input) * (m + 1);
      const int column = part < sizes.modes ? sizes.columnOf(part, input) : -1;
      if (column < 0) {
        for (int j = 0; j <= m; j++) row[j] = part == shape.parts - 1 && j == input && input < m ? sqrt(rho) : 0;
        return;
      }
      const double scale = sizes.scaleOf(input);
      for (int j = 0; j < m; j++) {
        const double *ofMember = solved + int64_t(j) * (n + 1);
        row[j] = scale * (w[column] + (own ? factor * (ofMember[column] - ofMember[n]) : 0));
      }
      row[m] = innovations > 1 ? scale * w[n + column] : 0;
    });
  }
};

}  // namespace

int64_t WeightFinder::dofsFor(const Augmentation &sizes) {
  return sizes.isPlain() ? sizes.members : sizes.own() + sizes.columns();
}

void WeightFinder::reserve(const Task &task, int64_t points, bool hasGram) {
  const Augmentation &sizes = task.anomalies.sizes;
  const int64_t size = task.anomalies.weightShape().size();
  const int n = sizes.columns();
  solverFindsMeanWeights_ = task.solver.findsMeanWeights() && !hasGram;
  rows_ = sizes.isPlain() ? 0 : solverFindsMeanWeights_ ? std::max(sizes.own(), 1) : sizes.own() + n;
  pieceSize_ = pointsAtOnce(size + int64_t(rows_) * (n + 1), points);
  Details::reserve(weights_, "Kairos::WeightFinder::weights", pieceSize_ * size);
  if (sizes.isPlain()) return;

  Details::reserve(solved_, "Kairos::WeightFinder::rows", pieceSize_ * rows_ * (n + 1));
  Details::reserve(meanWeights_, "Kairos::WeightFinder::meanWeights", pieceSize_ * task.innovations * n);
  const int64_t slotSize = sizes.modulated ? CrossProductKernel::slotSize(sizes.own(), n) : 0;
  slots_ = teamSlots(slotSize * sizeof(double));
  Details::reserve(scratch_, "Kairos::WeightFinder::scratch", slots_ * slotSize);
}

void WeightFinder::find(const Task &task, const kairos_batch &batch, const Visitor &visit, const double *products) {
  for (int64_t first = 0; first < batch.points; first += pieceSize_) {
    kairos_batch piece = partOf(batch, first, std::min(pieceSize_, batch.points - first));
    piece.relaxation = noRelaxation;
    task.anomalies.sizes.isPlain() ? solvePlain(task, piece) : solveAugmented(task, piece, products);
    visit(first, piece, weights_.data());
  }
}

void WeightFinder::solvePlain(const Task &task, kairos_batch piece) const {
  const int m = task.columns();
  const kairos_solver_field identity = rowsAt(weights_.data(), m, m, task.innovations);
  fillWithIdentity(identity, m, m, piece.points);
  piece.fields = &identity;
  piece.field_count = 1;
  task.solver.update(piece);
}

void WeightFinder::solveAugmented(const Task &task, kairos_batch piece, const double *products) const {
  const Augmentation &sizes = task.anomalies.sizes;
  const int n = sizes.columns();
  const kairos_solver_field rows = rowsAt(solved_.data(), rows_, n, task.innovations);
  fillWithIdentity(rows, sizes.own(), n, piece.points);
  if (sizes.modulated && sizes.own() > 0) {
    const SerialBlas serial;
    forEachTeam("Kairos::WeightFinder::multiply", slots_, piece.points,
                CrossProductKernel{piece, rows, sizes.own(), n, task.screening.ownStart(), products, scratch_.data()});
  }

  piece.fields = &rows;
  piece.field_count = 1;
  piece.mean_weights = solverFindsMeanWeights_ ? meanWeights_.data() : nullptr;
  task.solver.update(piece);

  forEachTeam("Kairos::WeightFinder::assemble", slots_, piece.points,
              AssemblyKernel{sizes, task.anomalies.weightShape(), task.innovations, rows, solverFindsMeanWeights_,
                             meanWeights_.data(), piece.inflation, weights_.data()});
}

}  // namespace Kairos::Details
