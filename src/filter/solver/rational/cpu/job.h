/* What the CPU's Rational solver hands to the kernels of one instruction set and one precision.
 *
 * A thread claims a window of consecutive points. If the batch allows single precision, the window goes first to the
 * kernels for that. They analyse the points that they can solve accurately enough, and leave the others to the kernels
 * for double precision. */
#ifndef KAIROS_CPU_JOB_H
#define KAIROS_CPU_JOB_H

#include "solver/rational/cpu/single_copy.h"
#include "solver/rational/poles.h"

enum {
  KAIROS_CACHE_LINE = 64,
  KAIROS_WINDOW = 256 /* A window has at most this many points. */
};

/* One batch, which all threads share. */
typedef struct {
  const kairos_shape *shape;
  const kairos_batch *batch;
  const kairos_poles *poles;
  const kairos_poles *single_poles;
  const kairos_single_copy *single_copy;
} kairos_cpu_job;

/* The points that a thread has yet to analyse, and what it keeps from one window to the next. */
typedef struct {
  int count;
  int64_t points[KAIROS_WINDOW];
  int64_t masked_rows; /* This counts on through all of the thread's windows. */
  int64_t formed;      /* With a ready Gram matrix, this is a point whose transform the workspace holds, or −1. */
} kairos_cpu_window;

typedef struct {
  int lanes;       /* This many points are solved together. */
  int large_order; /* From about this order on, points are solved one at a time instead. */
  /* Returns the size of one thread's workspace, which is whole cache lines. */
  size_t (*workspace_bytes)(const kairos_shape *shape);
  /* Analyses the window's points, and leaves only those in it that need a higher precision. */
  void (*analyze)(const kairos_cpu_job *job, kairos_cpu_window *window, void *workspace);
} kairos_cpu_kernels;

extern const kairos_cpu_kernels kairos_portable_double_kernels, kairos_portable_single_kernels;
extern const kairos_cpu_kernels kairos_avx2_double_kernels, kairos_avx2_single_kernels;
extern const kairos_cpu_kernels kairos_avx512_double_kernels, kairos_avx512_single_kernels;

#endif
