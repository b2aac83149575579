/* Decides which points single precision can serve. Each decision rests on that point's own input alone, so it does not
 * depend on the batch, the group or the thread. */
#ifndef KAIROS_CPU_PRECISION_H
#define KAIROS_CPU_PRECISION_H

#include "solver/rational/cpu/kernels/workspace.h"

/* Returns whether a point with observations is worth trying in the working precision. */
#define is_worth_trying KERNEL_NAME(is_worth_trying)
int is_worth_trying(const workspace *work, solution_path path, int64_t point);

/* Returns the lanes of a decomposed group whose error would be too large, as bits. `bound` is from shifted.h. */
#define inaccurate_lanes KERNEL_NAME(inaccurate_lanes)
unsigned inaccurate_lanes(const workspace *work, solution_path path, vec bound);

/* Leaves a point to the kernels of double precision. */
INLINE void decline(const workspace *work, int64_t point) { work->window->points[work->window->count++] = point; }

#endif
