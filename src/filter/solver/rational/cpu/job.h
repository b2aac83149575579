/* What the solver hands to the kernels of one instruction set. */
#ifndef KAIROS_CPU_JOB_H
#define KAIROS_CPU_JOB_H

#include <stdatomic.h>

#include "solver/rational/poles.h"

enum { KAIROS_CACHE_LINE = 64 };

/* One batch, shared by all threads. */
typedef struct {
  const kairos_shape *shape;
  const kairos_batch *batch;
  const kairos_poles *poles;
  int threads;
  _Atomic int64_t claimed; /* points that some thread has taken */
} kairos_cpu_job;

typedef struct {
  size_t (*workspace_bytes)(const kairos_shape *shape); /* for one thread; whole cache lines */
  /* Analyses points until none is left to claim. Returns the number of their masked rows. */
  int64_t (*work)(kairos_cpu_job *job, void *memory);
} kairos_cpu_kernels;

extern const kairos_cpu_kernels kairos_portable_kernels, kairos_avx2_kernels, kairos_avx512_kernels;

#endif
