/* The paths for points whose weights are interpolated from their references'; see kairos_interpolation. */
#ifndef KAIROS_CPU_INTERPOLATED_H
#define KAIROS_CPU_INTERPOLATED_H

#include "solver/rational/cpu/kernels/workspace.h"

/* Leaves the group's transforms in `root`, and its `mean_weights`, as if ρ were 1. On the dense path `root` is a
 * triangle; on the other it has whole rows. */
#define interpolate_weights KERNEL_NAME(interpolate_weights)
void interpolate_weights(workspace *work, const point_group *group);

/* `analysis` for `count` rows of anomalies, from those whole rows. */
#define multiply_by_weights KERNEL_NAME(multiply_by_weights)
void multiply_by_weights(workspace *work, const vec *anomalies, int count);

#endif
