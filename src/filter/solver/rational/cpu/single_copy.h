/* The normalised observations as floats, for the kernels in single precision. Many points read each observation, so it
 * is rounded once, and all threads share the copy. */
#ifndef KAIROS_CPU_SINGLE_COPY_H
#define KAIROS_CPU_SINGLE_COPY_H

#include "solver/solver.h"

typedef struct {
  /* A row holds s, each δ and then zeros, as in kairos_normalized. The stride is whole cache lines. */
  float *rows;
  int64_t stride;
  /* An observation is wild if floats might misrepresent it unnoticed. Its δ may be so large that it can cancel
   * another's in Sᵀδ, or products of its numbers may leave the range of floats. The size of a wild observation bounds
   * the harm that it can do at a weight of 1. Any other observation has the size 0. */
  float *wild_sizes;
  int has_wild;
} kairos_single_copy;

/* Returns the memory that the copy needs. */
size_t kairos_single_copy_bytes(const kairos_shape *shape);

/* Lays the copy out in that much memory, which is aligned to a cache line. */
kairos_single_copy kairos_single_copy_in(const kairos_shape *shape, void *memory);

/* Copies the observations from `first` up to `end`. Returns whether any of them is wild. */
int kairos_single_copy_fill(const kairos_single_copy *copy, const kairos_shape *shape,
                            const kairos_normalized *observations, int64_t first, int64_t end);

#endif
