// Each kernel takes a point all the way: gather, Gram matrix, reduced form, rows.
#include "solver/rational/cuda/kernels.h"

#include <array>
#include <utility>

#include "solver/rational/cuda/queues.cuh"
#include "solver/rational/cuda/reduce_in_registers.cuh"
#include "solver/rational/cuda/tridiagonal_root.cuh"

namespace Kairos::Cuda {
namespace {

// Up to six tiles a side fit the registers of one warp. Beyond that sizes go in twos, with a warp per two rows.
constexpr int lone_tiles = 6, lone_teams = 4;

__host__ __device__ constexpr int tiles_of(int queue) { return queue <= lone_tiles ? queue : 2 * queue - lone_tiles; }
__host__ __device__ constexpr int queue_of(int tiles) {
  return tiles <= lone_tiles ? tiles : (tiles + lone_tiles + 1) / 2;
}
__host__ __device__ constexpr int warps_of(int tiles) { return tiles <= lone_tiles ? 1 : tiles / 2; }
__host__ __device__ constexpr int teams_of(int tiles) { return tiles <= lone_tiles ? lone_teams : 1; }

// Blocks per multiprocessor, which caps the registers: as many as Hopper's shared memory holds, unless spills cost
// more.
__host__ __device__ constexpr int blocks_of(int tiles) {
  return tiles <= 2 ? 4 : tiles <= 4 || tiles == 8 || tiles == 10 ? 3 : tiles <= 12 ? 2 : 1;
}

// Left to itself, the compiler makes the larger lambdas here functions, and loses the address spaces.
template <int Tiles, int Warps = warps_of(Tiles)>
__global__ void __launch_bounds__(32 * Warps * teams_of(Tiles), blocks_of(Tiles))
    analyze_in_registers(const __grid_constant__ Job job, const __grid_constant__ TeamMemory memory) {
  extern __shared__ Tile shared[];
  double *own = &shared->even + (Warps == 1 ? threadIdx.y * unsigned(memory.shared_size) : 0);
  const TridiagonalWorkspace space(Tiles, own);
  work_through<Warps>(
      job, queue_of(Tiles), [&](Point point, const Slice &slice) __attribute__((always_inline)) {
        point.tiles = Tiles;
        if (job.batch.gram) {
          copy_gram<Warps>(job, point, space);
        } else if (point.dual) {
          dual_gram<Warps, 2>(job, point, space);
        } else {
          GramBand<Tiles, Warps> band(job, point);
          band.gather();
          band.write(space);
        }
        Team<Warps>::sync();
        RegisterReduction<Tiles, Warps>(point.order, space).run();
        Team<Warps>::sync();
        const Triangle scratch = {memory.scratch + team_index() * memory.scratch_size};
        return update_rows<TridiagonalRoot<Tiles, Warps>, Warps>(job, point, space, slice,
                                                                 Warps == 1 ? 1 : memory.row_warps, scratch);
      });
}

// Here T = I/ρ, and a warp's eight rows may belong to several points.
__global__ void __launch_bounds__(32 * lone_teams) inflate_unobserved(const __grid_constant__ Job job, TeamMemory) {
  const int64_t rows = job.queued[unobserved_queue] * job.dofs;
  unsigned long long masked = 0;
  for (int64_t top = 8 * team_index(); top < rows; top += 8 * gridDim.x * blockDim.y) {
    const bool present = top + quad() < rows;
    const int64_t own = present ? top + quad() : top, point = queued_point(job, unobserved_queue, own / job.dofs);
    const double inflation = job.batch.inflation[point], root = sqrt(inflation);
    StateRow row(job, point, own % job.dofs, present);
    masked += row.screen();
    if (kairos_is_untouched(&job.batch.relaxation, 0, inflation)) row.leave();
    row.write(job.batch.relaxation, {}, true, [&](int, const TileGroup &forecast, TileGroup &analysis) {
#pragma unroll
      for (int k = 0; k < tile_group; k++) analysis[k] = root * forecast[k];
    });
  }
  report_masked(job, masked);
}

template <int... Sizes>
std::array<Kernel, queue_count> list_kernels(std::integer_sequence<int, Sizes...>) {
  return {Kernel{inflate_unobserved, 0, 1, lone_teams},
          Kernel{analyze_in_registers<tiles_of(Sizes + 1)>, tiles_of(Sizes + 1), warps_of(tiles_of(Sizes + 1)),
                 teams_of(tiles_of(Sizes + 1))}...,
          band_kernel()};
}

}  // namespace

// A warp's points stay together and in order: neighbours share observations and cache lines of the state.
__global__ void sort_points(Job job) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  int queue = -1;
  if (place < job.points) {
    const Point point(job, job.first_point + place);
    queue = point.tiles <= job.register_tiles ? queue_of(point.tiles) : general_queue;
    if (job.batch.used[point.index] == 0) queue = unobserved_queue;
    if (queue == unobserved_queue && job.batch.signal) job.batch.signal[point.index] = 0;
  }
  const unsigned peers = __match_any_sync(all_lanes, queue);
  const int rank = __popc(peers & ((1U << lane()) - 1));
  int first = queue >= 0 && rank == 0 ? atomicAdd(job.queued + queue, __popc(peers)) : 0;
  first = __shfl_sync(all_lanes, first, __ffs(peers) - 1);
  if (queue >= 0) job.queues[size_t(queue) * job.points + first + rank] = place;
}

const Kernel &kernel_for(int queue) {
  static const auto kernels = list_kernels(std::make_integer_sequence<int, queue_count - 2>());
  return kernels[queue];
}

size_t matrix_size(int tiles) { return Triangle::size(tiles); }
size_t tridiagonal_size(int tiles, int row_warps) { return TridiagonalWorkspace::size(tiles, row_warps); }

}  // namespace Kairos::Cuda
