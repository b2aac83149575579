// The general queue's kernel, for matrices of any order.
#include "solver/rational/cuda/band_root.cuh"
#include "solver/rational/cuda/kernels.h"
#include "solver/rational/cuda/queues.cuh"
#include "solver/rational/cuda/reduce_to_band.cuh"

namespace Kairos::Cuda {
namespace {

// What does not fit shared memory goes to the team's scratch, which has room for two matrices and all the rest.
__global__ void __launch_bounds__(32 * band_warps, 2)
    analyze_by_bands(const __grid_constant__ Job job, const __grid_constant__ TeamMemory memory) {
  extern __shared__ Tile shared[];
  double *scratch = memory.scratch + team_index() * memory.scratch_size,
         *fast = &shared->even + BandWorkspace::sums_size;
  work_through<band_warps>(
      job, general_queue, [&](const Point &point, const Slice &slice) __attribute__((always_inline)) {
        const size_t matrix = Triangle::size(point.tiles), room = memory.shared_size - BandWorkspace::sums_size;
        const bool matrix_fits = matrix + Workspace::size(point.tiles, 1) <= room;
        const bool rest_fits = Workspace::size(point.tiles, 1) <= room;
        const size_t before_rest = matrix_fits ? matrix : 0;
        int row_warps = memory.row_warps;
        while (rest_fits && before_rest + Workspace::size(point.tiles, row_warps) > room) row_warps--;
        double *seldom = scratch + 2 * matrix;
        const BandWorkspace space(point.tiles, matrix_fits ? fast : scratch + matrix,
                                  rest_fits ? fast + before_rest : seldom + BandWorkspace::seldom_size(point.tiles),
                                  seldom, &shared->even);
        if (job.batch.gram) {
          copy_gram<band_warps>(job, point, space);
        } else if (point.dual) {
          dual_gram<band_warps, 4>(job, point, space);
        } else {
          general_gram<band_warps>(job, point, space);
        }
        __syncthreads();
        BandReduction(point, space).run();
        return update_rows<BandRoot, band_warps>(job, point, space, slice, row_warps, {scratch});
      });
}

}  // namespace

Kernel band_kernel() { return {analyze_by_bands, 0, band_warps, 1}; }

BandSizes band_sizes(int tiles, int row_warps) {
  const size_t matrix = Triangle::size(tiles), rest = Workspace::size(tiles, row_warps);
  return {BandWorkspace::sums_size + rest, 2 * matrix + BandWorkspace::seldom_size(tiles) + rest};
}

}  // namespace Kairos::Cuda
