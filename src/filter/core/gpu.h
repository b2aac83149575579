/* What the rest of Kairos needs to know of CUDA devices. A build without CUDA has none, nor has a host without a
 * driver. */
#ifndef KAIROS_GPU_H
#define KAIROS_GPU_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The devices that this build's kernels can run on. */
int kairos_gpu_count(void);

/* The device that holds `pointer`, or −1 for host memory. Starts no CUDA context in a process that has none. */
int kairos_gpu_holding(const void *pointer);

/* Makes `device` current and returns the one that was. */
int kairos_gpu_select(int device);

/* Memory on the current device, or NULL. */
void *kairos_gpu_allocate(size_t bytes);
void kairos_gpu_free(void *memory);

/* Copies between any two memories, after all earlier work on the device. Returns NULL or the cause of failure. */
const char *kairos_gpu_copy(void *to, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
