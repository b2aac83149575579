#include "observation/Kairos_Whitening.hpp"

#include <cfloat>

#include "core/Kairos_Teams.hpp"
#include "solver/Kairos_Blas.hpp"

namespace Kairos::Details {
namespace {

constexpr int64_t largestBlock = 4096;
constexpr int blasFrom = 48;       // on the host, blocks of this size and more go to LAPACK
constexpr double rounding = 1e-6;  // lets correlations that passed through float count as symmetric

/// A team factorises one block, and eliminates each column from the rows as it goes.
struct WhiteningKernel {
  const int64_t *offsets, *matrixOffsets, *observations;
  const double *correlations;
  double *rows, *energies;
  int64_t stride;
  int members;
  int64_t slotSize;
  double *workspace;
  int32_t *failedPivot;  // per block; −1 if there is none

  /// Both return the first pivot that is not positive, or n.
  int solveOnHost(double *l, int n, const int64_t *which) const {
    const int width = int(stride), pivot = blasCholesky(n, l, 4 * n * DBL_EPSILON);
    if (pivot < n) return pivot;
    double *packed = l + int64_t(n) * n;
    for (int i = 0; i < n; i++) std::copy_n(rows + which[i] * stride, width, packed + i * stride);
    blasSolveLower(n, l, width, packed);
    for (int i = 0; i < n; i++) std::copy_n(packed + i * stride, width, rows + which[i] * stride);
    return n;
  }

  KOKKOS_INLINE_FUNCTION int eliminate(const Team &team, double *l, int n, const int64_t *which) const {
    const int width = int(stride);
    int pivot = 0;
    for (; pivot < n && l[pivot * n + pivot] > 4 * n * DBL_EPSILON; pivot++) {
      const int p = pivot, below = n - p - 1;
      const double root = sqrt(l[p * n + p]);
      double *pivotRow = rows + which[p] * stride;
      teamFor(team, below + width, [&](int i) { (i < below ? l[(p + 1 + i) * n + p] : pivotRow[i - below]) /= root; });
      teamFor(team, below, below + width, [&](int r, int c) {
        const int i = p + 1 + r;
        if (c <= r) l[i * n + p + 1 + c] -= l[i * n + p] * l[(p + 1 + c) * n + p];
        if (c >= below) rows[which[i] * stride + c - below] -= l[i * n + p] * pivotRow[c - below];
      });
    }
    return pivot;
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t block) const {
    const int n = int(offsets[block + 1] - offsets[block]);
    const int64_t *which = observations + offsets[block];
    const double *given = correlations + matrixOffsets[block];
    double *l = workspace + slot * slotSize;
    // An observation that is not used stands aside as an uncorrelated row of zeros.
    teamFor(team, n, n, [&](int i, int j) {
      l[i * n + j] = i == j ? 1 : energies[which[i]] >= 0 && energies[which[j]] >= 0 ? given[i * n + j] : 0;
    });
    int pivot = 0;
    if constexpr (onHost) pivot = n >= blasFrom ? solveOnHost(l, n, which) : eliminate(team, l, n, which);
    if constexpr (!onHost) pivot = eliminate(team, l, n, which);
    teamFor(team, n + 1, [&](int i) {
      if (i == n) failedPivot[block] = pivot < n ? pivot : -1;
      if (i == n || energies[which[i]] < 0) return;
      double squares = 0;
      for (int j = 0; j < members; j++) squares += rows[which[i] * stride + j] * rows[which[i] * stride + j];
      energies[which[i]] = squares;
    });
  }
};

void checkMatrix(const double *matrix, int64_t n, size_t block) {
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = 0; j <= i; j++) {
      if (std::fabs(matrix[i * n + j] - (i == j ? 1 : matrix[j * n + i])) <= rounding) continue;
      fail(KAIROS_ERROR_DATA, "error block ", block, ": entry (", i, ", ", j, ") is ", matrix[i * n + j],
           "; correlations must be finite and symmetric, with ones on the diagonal");
    }
  }
}

}  // namespace

Whitening::Whitening(const ErrorCorrelations &blocks) {
  if (blocks.offsets.size() < 2) return;
  const size_t count = blocks.offsets.size() - 1;
  require(size_t(checkOffsets(blocks.offsets.data(), int64_t(count), "the error blocks")) == blocks.observations.size(),
          "the error blocks' offsets do not end at their ", blocks.observations.size(), " observations");
  std::vector<int64_t> matrixOffsets{0}, sorted = blocks.observations;
  for (size_t b = 0; b < count; b++) {
    const int64_t n = blocks.offsets[b + 1] - blocks.offsets[b];
    require(n <= largestBlock, "error block ", b, " has ", n, " observations; the limit is ", largestBlock);
    matrixOffsets.push_back(matrixOffsets.back() + n * n);
    largest_ = std::max(largest_, int(n));
  }
  require(size_t(matrixOffsets.back()) == blocks.correlations.size(), "the error blocks need ", matrixOffsets.back(),
          " correlations, not ", blocks.correlations.size());
  for (size_t b = 0; b < count; b++)
    checkMatrix(blocks.correlations.data() + matrixOffsets[b], blocks.offsets[b + 1] - blocks.offsets[b], b);
  if (sorted.empty()) return;

  std::sort(sorted.begin(), sorted.end());
  require(sorted.front() >= 0, "an error block holds the local observation ", sorted.front());
  const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
  if (twice != sorted.end())
    fail(KAIROS_ERROR_ARGUMENT, "the error blocks hold the local observation ", *twice, " twice");
  lastObservation_ = sorted.back();
  offsets_ = upload("Kairos::Whitening::offsets", blocks.offsets);
  matrixOffsets_ = upload("Kairos::Whitening::matrixOffsets", matrixOffsets);
  observations_ = upload("Kairos::Whitening::observations", blocks.observations);
  correlations_ = upload("Kairos::Whitening::correlations", blocks.correlations);
}

void Whitening::apply(double *rows, int64_t stride, int members, double *energies, int64_t count,
                      const Labels &labels) const {
  if (empty()) return;
  require(lastObservation_ < count, "an error block holds the local observation ", lastObservation_,
          ", but its rank has ", count);
  const int64_t blocks = int64_t(offsets_.size()) - 1, square = blasAligned(largest_ * (largest_ + stride));
  const int slots = teamSlots(square * sizeof(double));
  const auto workspace = allocate<Array<double>>("Kairos::Whitening::workspace", slots * square);
  const auto status = allocate<Array<int32_t>>("Kairos::Whitening::status", blocks);
  const SerialBlas serial;
  forEachTeam("Kairos::Whitening::apply", slots, blocks,
              WhiteningKernel{offsets_.data(), matrixOffsets_.data(), observations_.data(), correlations_.data(), rows,
                              energies, stride, members, square, workspace.data(), status.data()});

  const auto pivots = download(status.data(), blocks);
  if (*std::max_element(pivots.begin(), pivots.end()) < 0) return;
  const auto offsets = download(offsets_.data(), offsets_.size()),
             observations = download(observations_.data(), observations_.size());
  std::map<int64_t, int64_t> failedBlockOf;
  for (int64_t b = 0; b < blocks; b++) {
    if (pivots[b] >= 0) failedBlockOf[observations[offsets[b]]] = b;
  }
  labels.failLowest([&](int64_t k) { return failedBlockOf.count(k); },
                    [&](int64_t k) {
                      const int64_t b = failedBlockOf[k];
                      return text("the error block that starts with it is not positive definite: pivot ", pivots[b],
                                  " (observation ", labels.id(observations[offsets[b] + pivots[b]]),
                                  ") is not positive");
                    });
}

}  // namespace Kairos::Details
