// The PTX instructions that the kernels need, and what stands for them on architectures that lack them.
#ifndef KAIROS_CUDA_INSTRUCTIONS_CUH
#define KAIROS_CUDA_INSTRUCTIONS_CUH

#include <cuda_runtime.h>

#define KAIROS_DEVICE __device__ __forceinline__

namespace Kairos::Cuda {

constexpr unsigned all_lanes = 0xffffffff;

// An 8 × 8 matrix across a warp: lane 4·row + slot holds the columns 2·slot and 2·slot + 1 of that row.
struct alignas(16) Tile {
  double even, odd;
};

// sum += A·Bᵀ for 8 × 4 matrices, of which lane 4·row + slot gives the entries (row, slot).
#if __CUDA_ARCH__ >= 800
KAIROS_DEVICE void mma(Tile &sum, double a, double b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(sum.even), "+d"(sum.odd)
               : "d"(a), "d"(b));
}
#else
static __device__ __noinline__ Tile shuffled_mma(Tile sum, double a, double b) {
  for (int k = 0; k < 4; k++) {
    const double left = __shfl_sync(all_lanes, a, k, 4);
    sum.even = fma(left, __shfl_sync(all_lanes, b, threadIdx.x % 4 * 8 + k), sum.even);
    sum.odd = fma(left, __shfl_sync(all_lanes, b, threadIdx.x % 4 * 8 + k + 4), sum.odd);
  }
  return sum;
}

KAIROS_DEVICE void mma(Tile &sum, double a, double b) { sum = shuffled_mma(sum, a, b); }
#endif

// Two products with the same B, which take Hopper no longer than one.
#if __CUDA_ARCH__ >= 900
KAIROS_DEVICE void mma(Tile &upper, Tile &lower, double a_upper, double a_lower, double b) {
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(upper.even), "+d"(upper.odd), "+d"(lower.even), "+d"(lower.odd)
               : "d"(a_upper), "d"(a_lower), "d"(b));
}
#else
KAIROS_DEVICE void mma(Tile &upper, Tile &lower, double a_upper, double a_lower, double b) {
  mma(upper, a_upper, b);
  mma(lower, a_lower, b);
}
#endif

// For normal, positive x. One cubic step takes the hardware's 20 bits to rounding level, and nothing branches.
KAIROS_DEVICE double reciprocal(double x) {
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
}

KAIROS_DEVICE double reciprocal_root(double x) {
  double guess;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x * guess, guess, 1.0);
  return fma(guess * error, fma(0.375, error, 0.5), guess);
}

KAIROS_DEVICE void prefetch(const void *address) { asm volatile("prefetch.global.L2 [%0];" : : "l"(address)); }

// Hides where a value came from, or the compiler would work it out anew at each use.
KAIROS_DEVICE unsigned opaque(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}

KAIROS_DEVICE const double *opaque(const double *pointer) {
  asm volatile("" : "+l"(pointer));
  return pointer;
}

}  // namespace Kairos::Cuda

#endif
