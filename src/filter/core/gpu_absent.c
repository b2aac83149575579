/* gpu.h in a build without CUDA. */
#include "core/gpu.h"

int kairos_gpu_count(void) { return 0; }

int kairos_gpu_holding(const void *pointer) {
  (void)pointer;
  return -1;
}

int kairos_gpu_select(int device) { return device; }

void *kairos_gpu_allocate(size_t bytes) {
  (void)bytes;
  return NULL;
}

void kairos_gpu_free(void *memory) { (void)memory; }

const char *kairos_gpu_copy(void *to, const void *from, size_t bytes) {
  (void)to, (void)from, (void)bytes;
  return "this build has no CUDA";
}
