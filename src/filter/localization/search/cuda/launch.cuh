// Runs a body for each index, in the default stream.
#ifndef KAIROS_CUDA_LAUNCH_CUH
#define KAIROS_CUDA_LAUNCH_CUH

#include "solver/rational/cuda/runtime.h"

namespace Kairos::Cuda {

constexpr int block_threads = 128;

template <class Body>
__global__ void run_for_each(int64_t count, const __grid_constant__ Body body) {
  const int64_t index = int64_t(blockIdx.x) * block_threads + threadIdx.x;
  if (index < count) body(index);
}

template <class Body>
void for_each(int64_t count, const Body &body) {
  if (count > 0) run_for_each<<<round_up(count, block_threads) / block_threads, block_threads>>>(count, body);
  check(cudaGetLastError());
}

// A kernel left to load at its first launch could run out of memory there.
template <class Body>
void load_kernel() {
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, run_for_each<Body>));
}

// rows.cu
void load_row_kernels();

}  // namespace Kairos::Cuda

#endif
