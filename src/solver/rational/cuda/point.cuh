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

// Poles are taken this many at a time. The table has one more column, for the shift 0.
constexpr int pole_group = 16, table_width = 2 * (pole_group + 1);

struct Workspace {
  int length;                   // of each vector
  Triangle matrix;              // M; then reflector h in row h, zero before column h; then perhaps the transform
  Strip couplings;              // per eight reflectors, the triangular factor of their compact WY form
  double *diagonal, *adjacent;  // of the tridiagonal form: entries (i, i) and (i, i + 1)
  double *weights;              // [KAIROS_MAX_INNOVATIONS][length] Sᵀδ, or δ if dual; then (I + M)⁻¹ times that
  double *diverted;             // likewise, if dual: the part of the weights that stays in the original basis
  double *scales;               // if dual, √(ρq) of each observation,
  const double **observations;  // and its normalised row
  double *table;                // [length][table_width], see root.cuh; before that, the reduction's scratch
  double *strips;               // two per warp that updates rows

  // Doubles, apart from the matrix.
  __host__ __device__ static constexpr size_t size(int tiles, int row_warps) {
    return size_t(8 * tiles) * (8 + 4 + 2 * KAIROS_MAX_INNOVATIONS + table_width + 16 * row_warps);
  }

  KAIROS_DEVICE Workspace(int tiles, double *triangle, double *rest) : length(8 * tiles), matrix{triangle} {
    couplings = {rest};
    diagonal = rest + 8 * length;
    adjacent = diagonal + length;
    weights = adjacent + length;
    diverted = weights + KAIROS_MAX_INNOVATIONS * length;
    scales = diverted + KAIROS_MAX_INNOVATIONS * length;
    observations = reinterpret_cast<const double **>(scales + length);
    table = scales + 2 * length;
    strips = table + table_width * length;
  }

  KAIROS_DEVICE Strip strip(int index) const { return {strips + index * 8 * length}; }
};

}  // namespace Kairos::Cuda

#endif
