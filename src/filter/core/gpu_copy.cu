// Copies between the host and a CUDA device.
//
// cudaMemcpy takes ordinary host memory through a pinned buffer on one thread, at a fifth of the bus's speed. So a
// large copy is cut into blocks, and each of several threads takes blocks through a pinned buffer of its own.
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>

#include "core/gpu.h"

namespace {

constexpr size_t block_bytes = size_t(1) << 20;  // This stays in a core's cache between the two steps.
constexpr int most_threads = 12;                 // So many fill the bus.
constexpr size_t least_shared_bytes = 4 * block_bytes;

// The threads' pinned buffers, which are kept because pinning is slow. One copy at a time has them.
std::mutex buffers_lock;
char *buffers = nullptr;

cudaError_t copy_directly(const kairos_gpu_rows &rows) {
  cudaError_t status = cudaSuccess;
  for (size_t row = 0; row < rows.count && status == cudaSuccess; row++) {
    status = cudaMemcpy(static_cast<char *>(rows.to) + row * rows.to_pitch,
                        static_cast<const char *>(rows.from) + row * rows.from_pitch, rows.bytes, cudaMemcpyDefault);
  }
  return status;
}

cudaError_t copy_block(char *to, const char *from, size_t bytes, char *buffer, bool to_device) {
  if (to_device) std::memcpy(buffer, from, bytes);
  cudaError_t status = cudaMemcpyAsync(to_device ? to : buffer, to_device ? buffer : from, bytes, cudaMemcpyDefault,
                                       cudaStreamPerThread);
  if (status == cudaSuccess) status = cudaStreamSynchronize(cudaStreamPerThread);
  if (!to_device && status == cudaSuccess) std::memcpy(to, buffer, bytes);
  return status;
}

cudaError_t copy_on_threads(const kairos_gpu_rows &rows, int threads, int device, bool to_device) {
  const std::lock_guard lock(buffers_lock);
  if (!buffers) {
    const cudaError_t status = cudaHostAlloc(&buffers, most_threads * block_bytes, cudaHostAllocPortable);
    if (status != cudaSuccess) {
      cudaGetLastError();
      return copy_directly(rows);
    }
  }

  const size_t blocks_in_row = (rows.bytes + block_bytes - 1) / block_bytes;
  const size_t blocks = rows.count * blocks_in_row;
  const int copiers = std::min(threads, most_threads);
  std::atomic<size_t> next{0};
  std::atomic<cudaError_t> failure{cudaSuccess};

  // The team is whole, as in onThreads. Its first threads always do the copies, so each sets up its stream only once.
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int copier = 0; copier < copiers; copier++) {
    char *buffer = buffers + copier * block_bytes;
    kairos_gpu_select(device);
    for (size_t block = next++; block < blocks; block = next++) {
      const size_t row = block / blocks_in_row;
      const size_t offset = block % blocks_in_row * block_bytes;
      const cudaError_t status = copy_block(static_cast<char *>(rows.to) + row * rows.to_pitch + offset,
                                            static_cast<const char *>(rows.from) + row * rows.from_pitch + offset,
                                            std::min(block_bytes, rows.bytes - offset), buffer, to_device);
      if (status != cudaSuccess) failure = status;
    }
  }
  return failure;
}

cudaError_t copy(const kairos_gpu_rows &rows, int threads) {
  if (threads < 2 || rows.bytes * rows.count < least_shared_bytes) return copy_directly(rows);
  const int target = kairos_gpu_holding(rows.to);
  const int source = kairos_gpu_holding(rows.from);
  if ((target < 0) == (source < 0)) return copy_directly(rows);

  const int device = std::max(target, source);
  const int previous = kairos_gpu_select(device);
  const cudaError_t status = copy_on_threads(rows, threads, device, target >= 0);
  kairos_gpu_select(previous);
  return status;
}

}  // namespace

// cudaMemcpy may return before the bytes are on the device, where the solvers' streams would not wait for them.
const char *kairos_gpu_copy_rows(const kairos_gpu_rows *rows, int threads) {
  if (rows->bytes == 0) return nullptr;
  cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess) status = copy(*rows, threads);
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  if (status == cudaSuccess) return nullptr;

  cudaGetLastError();
  return cudaGetErrorString(status);
}
