// The kernels, as the host sees them.
#ifndef KAIROS_CUDA_KERNELS_H
#define KAIROS_CUDA_KERNELS_H

#include "solver/rational/cuda/job.h"

namespace Kairos::Cuda {

// Works through one queue with however many teams it is launched with. A block is dim3(32·warps, teams).
struct Kernel {
  void (*function)(Job, TeamMemory);
  int tiles;  // of the largest matrix that it keeps in registers; 0 if none
  int warps;
  int most_teams;  // per block
};

const Kernel &kernel_for(int queue);
Kernel band_kernel();  // the general queue's

// Doubles for a matrix of so many tiles a side, and for all the workspace of a team that keeps it in registers.
size_t matrix_size(int tiles);
size_t tridiagonal_size(int tiles, int row_warps);

// Those of a team of the general queue: the shared memory that it would like besides the matrix, and its scratch.
struct BandSizes {
  size_t shared, scratch;
};
BandSizes band_sizes(int tiles, int row_warps);

// Fills the queues, whose lengths start at zero, with a thread per point.
constexpr int sorting_threads = 256;
__global__ void sort_points(Job job);

}  // namespace Kairos::Cuda

#endif
