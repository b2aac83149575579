/* Device memory for the benchmark; the build links the CUDA version if it can. */
#ifndef KAIROS_BENCHMARK_MEMORY_H
#define KAIROS_BENCHMARK_MEMORY_H

#include <stddef.h>

/* A copy on the device, or NULL if there is no device. */
void *device_copy_of(const void *host, size_t bytes);
/* Frees the device's copy, after copying it back unless `host` is NULL. */
void device_release(void *device, void *host, size_t bytes);
/* The seconds that plain copies of a host array take: to the device, and if asked back again. 0 without a device. */
double seconds_to_copy(void *host, size_t bytes, int back);

#endif
