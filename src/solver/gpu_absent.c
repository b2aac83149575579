/* gpu.h, and the GPU's solvers, in a build without CUDA. */
#include "solver/gpu.h"
#include "solver/rational/rational.h"

int kairos_gpu_count(void) { return 0; }

int kairos_gpu_holding(const void *pointer) {
  (void)pointer;
  return -1;
}

int kairos_gpu_select(int device) { return device; }

const char *kairos_gpu_copy(void *to, const void *from, size_t bytes) {
  (void)to, (void)from, (void)bytes;
  return "this build has no CUDA";
}

int kairos_gpu_staging_pays(const kairos_shape *shape, int64_t entries) {
  (void)shape, (void)entries;
  return 0;
}

kairos_solver *kairos_rational_gpu(void) { return NULL; }

kairos_solver *kairos_rational_staged(void) { return NULL; }
