// A point's problem, the team of warps that solves it, and the team's workspace.
//
// With S and δ scaled by √ρ, the matrix is M = SᵀS of order m, or in the dual form M = SSᵀ of the order of the point's
// row of Q. It is padded with zeros to whole tiles.
#ifndef KAIROS_CUDA_POINT_CUH
#define KAIROS_CUDA_POINT_CUH

#include "solver/rational/cuda/job.h"
#include "solver/rational/cuda/tile.cuh"

namespace Kairos::Cuda {

// A block is one team, or blockDim.y teams of a single warp.
template <int Warps>
struct Team {
  static constexpr int threads = 32 * Warps;

  static KAIROS_DEVICE int warp() { return Warps == 1 ? 0 : __shfl_sync(all_lanes, int(threadIdx.x / 32), 0); }
  static KAIROS_DEVICE void sync() { Warps == 1 ? __syncwarp() : __syncthreads(); }
};

struct Point {
  int64_t index;
  double inflation;
  size_t first_entry;  // of Q
  int entries;
  bool dual;
  int order;
  int tiles;  // a kernel for a fixed size raises this to its own

  KAIROS_DEVICE Point(const Job &job, int64_t point) : index(point), inflation(job.batch.inflation[point]) {
    const kairos_batch &batch = job.batch;
    first_entry = batch.gram ? 0 : batch.offsets[point];
    entries = batch.gram ? 0 : int(batch.offsets[point + 1] - first_entry);
    // The dual form has to save enough to pay for projecting the rows.
    dual = !batch.gram && entries <= job.members - job.members / 8 && tiles_for(entries) < tiles_for(job.members);
    order = dual ? entries : job.members;
    tiles = tiles_for(order);
  }
};

// What both reductions need.
struct Workspace {
  int length;                   // of each vector
  Triangle matrix;              // M; then the reflectors; then perhaps the transform
  Strip couplings;              // per eight reflectors, the triangular factor of their compact WY form
  double *weights;              // [KAIROS_MAX_INNOVATIONS][length] Sᵀδ, or δ if dual; then (I + M)⁻¹ times that
  double *diverted;             // likewise, if dual: the part of the weights that stays in the original basis
  double *scales;               // if dual, √(ρq) of each observation,
  const double **observations;  // and its normalised row
  double *strips;               // two per warp that updates rows

  // Doubles of `rest`.
  __host__ __device__ static constexpr size_t size(int tiles, int row_warps) {
    return size_t(8 * tiles) * (2 + 2 * KAIROS_MAX_INNOVATIONS + 16 * row_warps);
  }

  KAIROS_DEVICE Workspace(int tiles, double *triangle, double *coupling, double *rest)
      : length(8 * tiles), matrix{triangle}, couplings{coupling}, weights(rest) {
    diverted = weights + KAIROS_MAX_INNOVATIONS * length;
    scales = diverted + KAIROS_MAX_INNOVATIONS * length;
    observations = reinterpret_cast<const double **>(scales + length);
    strips = scales + 2 * length;
  }

  KAIROS_DEVICE Strip strip(int index) const { return {strips + index * 8 * length}; }
};

// Poles are taken this many at a time. The table has one more column, for the shift 0.
constexpr int pole_group = 16, table_width = 2 * (pole_group + 1);

// Reflector h is in row h of the matrix, and zero before column h.
struct TridiagonalWorkspace : Workspace {
  double *diagonal, *adjacent;  // entries (i, i) and (i, i + 1)
  double *table;                // [length][table_width], see tridiagonal_root.cuh; before that, the reduction's scratch

  // Doubles, with the matrix.
  __host__ __device__ static constexpr size_t size(int tiles, int row_warps) {
    return Triangle::size(tiles) + size_t(8 * tiles) * (10 + table_width) + Workspace::size(tiles, row_warps);
  }

  KAIROS_DEVICE TridiagonalWorkspace(int tiles, double *memory)
      : Workspace(tiles, memory, memory + Triangle::size(tiles), memory + size(tiles, 0) - Workspace::size(tiles, 0)) {
    diagonal = couplings.data + 8 * length;
    adjacent = diagonal + length;
    table = adjacent + length;
  }
};

constexpr int band_warps = 8, band_systems = 3 * band_warps;  // shifted systems are factored this many at a time

struct BandWorkspace : Workspace {
  Strip beside;  // the tiles (k, k + 1) of the block tridiagonal form
  double *sums;  // what the warps add up together, in shared memory

  static constexpr size_t shares_size = 8 * (band_warps + 1), sums_size = 2 * (band_warps * tile_size + shares_size);

  // Doubles of `seldom`, which holds what is too rarely read to deserve shared memory.
  __host__ __device__ static constexpr size_t seldom_size(int tiles) {
    return size_t(tiles) * tile_size * (2 + 2 * band_warps + 2 * band_systems);
  }

  KAIROS_DEVICE BandWorkspace(int tiles, double *triangle, double *rest, double *seldom, double *shared_sums)
      : Workspace(tiles, triangle, seldom, rest), beside{seldom + 8 * length}, sums(shared_sums) {}

  KAIROS_DEVICE Strip own_strip(int index) const { return {beside.data + (1 + index) * 8 * length}; }  // two per warp
  KAIROS_DEVICE Strip factors(int index) const { return own_strip(2 * band_warps + index); }           // two per system

  // Odd and even turns have a buffer each, so that one barrier serves a turn.
  KAIROS_DEVICE double *shares(int turn) const { return sums + 2 * band_warps * tile_size + turn % 2 * shares_size; }

  KAIROS_DEVICE Tile team_sum(int turn, Tile share) const {
    const Strip all = {sums + turn % 2 * band_warps * tile_size};
    all.set(Team<band_warps>::warp(), share);
    __syncthreads();
    Tile halves[2] = {};
#pragma unroll
    for (int warp = 0; warp < band_warps; warp++) halves[warp % 2] = halves[warp % 2] + all.get(warp);
    return halves[0] + halves[1];
  }
};

}  // namespace Kairos::Cuda

#endif
