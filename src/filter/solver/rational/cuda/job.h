// What the host hands to the kernels.
#ifndef KAIROS_CUDA_JOB_H
#define KAIROS_CUDA_JOB_H

#include <cuda_runtime.h>

#include "solver/rational/poles.h"

namespace Kairos::Cuda {

// Matrices are made of 8 × 8 tiles.
__host__ __device__ constexpr int tiles_for(int order) { return (order + 7) / 8; }

// Points are sorted into queues by the size of their matrix, and each queue has a kernel: first that of the points
// without observations, then those that keep the matrix in registers, by size, and last the general one.
constexpr int queue_count = 13, unobserved_queue = 0, general_queue = queue_count - 1;

// A point with more rows than this is shared by several teams, each of which reduces the matrix for itself.
constexpr int slice_rows = 4096;

KAIROS_INLINE int64_t slices_for(int64_t dofs) { return dofs > slice_rows ? (dofs + slice_rows - 1) / slice_rows : 1; }

// Forming the transform costs as much as applying it to the rows of the identity, and a product with it far less.
KAIROS_INLINE bool forming_pays(int64_t dofs, int tiles) { return (dofs + 7) / 8 > tiles + tiles / 4; }

struct Job {
  kairos_batch batch;  // with `fields` in device memory too
  int members, innovations;
  int gain;      // as in kairos_shape
  int64_t dofs;  // of all fields
  const kairos_poles *poles;
  unsigned long long *masked_rows;

  int64_t first_point;  // of the piece of the batch that is in the queues
  int points;
  int *queued;         // [queue_count] lengths
  int *queues;         // [queue_count][points], counted from first_point
  int register_tiles;  // larger matrices go to the general queue
};

// The memory of a kernel's teams. No result depends on it.
struct TeamMemory {
  int row_warps;        // the warps of a team that have room to update rows
  size_t shared_size;   // doubles of shared memory per team
  size_t scratch_size;  // doubles of `scratch` per team
  double *scratch;
};

}  // namespace Kairos::Cuda

#endif
