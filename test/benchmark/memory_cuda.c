#include <cuda_runtime_api.h>

#include "benchmark/memory.h"

void *device_copy_of(const void *host, size_t bytes) {
  void *device = NULL;
  if (cudaMalloc(&device, bytes + 1) != cudaSuccess) return NULL;
  cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();
  return device;
}

void device_release(void *device, void *host, size_t bytes) {
  if (host) cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);
  cudaFree(device);
}
