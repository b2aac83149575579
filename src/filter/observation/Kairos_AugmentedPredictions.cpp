#include "observation/Kairos_AugmentedPredictions.hpp"

#include "solver/Kairos_RowUpdate.hpp"

namespace Kairos::Details {
namespace {

constexpr int64_t numbersInAugmentedPiece = onHost ? 1 << 18 : 1 << 24;

/// Each block is taken about its own mean, which a nonlinear operator moves.
void augmentPiece(const Augmentation &sizes, const kairos_solver_field &plain, const kairos_solver_field &added,
                  const kairos_solver_field &into, int64_t count) {
  forEach(
      "Kairos::augmentPredictions", count, KOKKOS_LAMBDA(int64_t k) {
        const StateRow own(plain, k), out(into, k);
        const double mean = own.mean(sizes.members);
        for (int first = 0, width = 0; first < sizes.columns(); first += width) {
          const bool isOwn = first < sizes.modes * sizes.own();
          kairos_solver_field block = first < sizes.unchanged() ? plain : added;
          if (first >= sizes.unchanged())
            block.data = static_cast<double *>(added.data) + (first - sizes.unchanged()) * added.member_stride;
          const StateRow row(block, k);
          const double center = row.mean(width = isOwn ? sizes.members : sizes.statics);
          const double scale = isOwn ? sizes.ownScale() : sizes.staticScale();
          for (int j = 0; j < width; j++) out.set(first + j, mean + scale * (row[j] - center));
        }
        for (int j = 0; j < sizes.own(); j++) out.set(sizes.columns() + j, sizes.ownScale() * (own[j] - mean));
      });
}

}  // namespace

void AugmentedPredictions::forPieces(const StateField &plain, const FieldVisitor &visit) const {
  const int width = sizes.columns() + sizes.own();
  const int64_t most = std::min(plain.points, numbersInAugmentedPiece / width);
  const auto numbers = allocate<Array<double>>("Kairos::AugmentedPredictions::piece", most * width);
  const kairos_solver_field added{values.data(), nullptr, 0, 1, 1, 1, observations, NAN, -INFINITY, INFINITY};
  StateField piece{plain.name, added, numbers.data(), 0, 0};
  piece.rows.data = numbers.data(), piece.rows.member_stride = most;
  for (int64_t done = 0; done < plain.points; done += most) {
    piece.first = plain.first + done, piece.points = std::min(most, plain.points - done);
    augmentPiece(sizes, fromPoint(plain.rows, done), fromPoint(added, piece.first), piece.rows, piece.points);
    visit(piece);
    Kokkos::fence();
  }
}

}  // namespace Kairos::Details
