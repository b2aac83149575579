// Each product, scaled to at most 1, is cut into three parts on fixed grids, which are coarse enough for the sum of all
// rows' parts to be exact. What the finest grid drops is below 2⁻⁶⁰ of the largest product for 2³⁰ rows.
#include "ensemble/Kairos_Gram.hpp"

#include "core/Kairos_Teams.hpp"

namespace Kairos::Details {
namespace {

constexpr int parts = 3, chunkRows = 64;

struct GramKernel {
  kairos_normalized rows;
  const double *eligible;
  int members, width;
  double scales[2];       // powers of two
  double rounder[parts];  // x + rounder − rounder is x on that part's grid
  double *workspace;

  KOKKOS_INLINE_FUNCTION int64_t sumCount() const { return int64_t(parts) * width * width; }
  KOKKOS_INLINE_FUNCTION int64_t slotSize() const { return sumCount() + int64_t(chunkRows) * width; }

  KOKKOS_INLINE_FUNCTION void operator()(const Team &team, int slot, int64_t chunk) const {
    double *sums = workspace + slot * slotSize(), *scaled = sums + sumCount();
    teamFor(team, chunkRows, width, [&](int k, int j) {
      const int64_t row = chunk * chunkRows + k;
      const bool counts = row < rows.count && eligible[row] >= 0;
      scaled[j * chunkRows + k] = counts ? rows.rows[row * rows.stride + j] * scales[j >= members] : 0;
    });
    teamFor(team, width, width, [&](int i, int j) {
      if (j > i) return;
      double sum[parts] = {};
      for (int k = 0; k < chunkRows; k++) {
        double rest = scaled[i * chunkRows + k] * scaled[j * chunkRows + k];
        for (int p = 0; p < parts; p++) {
          const double part = (rest + rounder[p]) - rounder[p];
          sum[p] += part;
          rest -= part;
        }
      }
      for (int p = 0; p < parts; p++) sums[(i * width + j) * parts + p] += sum[p];
    });
  }
};

double largestIn(const kairos_normalized &rows, const double *eligible, int begin, int end) {
  const double largest = reduce<Kokkos::Max<double>>(
      "Kairos::Gram::largest", rows.count, KOKKOS_LAMBDA(int64_t k) {
        double most = 0;
        for (int j = begin; j < end && eligible[k] >= 0; j++) most = fmax(most, fabs(rows.rows[k * rows.stride + j]));
        return most;
      });
  return std::max(largest, 1e-100);
}

std::vector<double> localSums(GramKernel kernel) {
  const int64_t chunks = (kernel.rows.count + chunkRows - 1) / chunkRows, size = kernel.slotSize();
  const int slots = onHost ? teamSlots(0) : int(std::clamp<int64_t>(chunks, 1, teamSlots(size * sizeof(double))));
  const auto workspace = allocate<Array<double>>("Kairos::Gram::workspace", slots * size);
  double *sums = kernel.workspace = workspace.data();
  fill("Kairos::Gram::clear", sums, slots * size, 0.0);
  forEachTeam("Kairos::Gram::accumulate", slots, chunks, kernel);
  forEach(
      "Kairos::Gram::join", kernel.sumCount(), KOKKOS_LAMBDA(int64_t i) {
        for (int slot = 1; slot < slots; slot++) sums[i] += sums[slot * size + i];
      });
  return download(sums, kernel.sumCount());
}

}  // namespace

std::vector<double> gramOverRanks(const Ranks &ranks, const kairos_normalized &rows, const double *eligible,
                                  int members, int width) {
  GramKernel kernel{rows, eligible, members, width, {}, {}, nullptr};
  double largest[] = {largestIn(rows, eligible, 0, members), largestIn(rows, eligible, members, width)};
  ranks.reduce(largest, 2, MPI_MAX);
  for (int kind = 0; kind < 2; kind++) kernel.scales[kind] = std::ldexp(1, -std::ilogb(largest[kind]) - 1);
  const int64_t count = countIf(
      "Kairos::Gram::count", rows.count, KOKKOS_LAMBDA(int64_t k) { return eligible[k] >= 0; });
  const int headroom = std::ilogb(double(ranks.reduced(count, MPI_SUM) + 1)) + 2;
  for (int p = 0; p < parts; p++) kernel.rounder[p] = std::ldexp(1.5, headroom + p * (headroom - 53));

  std::vector<double> sums, gram;
  ranks.agree([&] {
    sums = localSums(kernel);
    gram.resize(size_t(width) * width);
  });
  ranks.reduce(sums.data(), sums.size(), MPI_SUM);
  for (int i = 0; i < width; i++) {
    for (int j = 0; j <= i; j++) {
      const double *sum = &sums[(size_t(i) * width + j) * parts];
      gram[i * width + j] = gram[j * width + i] =
          (sum[0] + (sum[1] + sum[2])) / kernel.scales[i >= members] / kernel.scales[j >= members];
    }
  }
  return gram;
}

}  // namespace Kairos::Details
