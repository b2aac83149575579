/* The dense path, for points with many rows. The transform is formed once and is applied as a matrix product.
 *
 * A group's transforms are formed together, with a point in each lane. They are then transposed, so that vector c of a
 * point's row is at that row's place c·LANES + lane. One point at a time is unpacked from there into the workspace's
 * `transform`, as [row / LANES][column]. Its rows are those of the symmetric root, and then the mean's weights. */
#ifndef KAIROS_CPU_DENSE_H
#define KAIROS_CPU_DENSE_H

#include "solver/rational/cpu/kernels/product.h"
#include "solver/rational/cpu/kernels/workspace.h"

/* Forms and transposes the transforms of the group that was last decomposed. */
#define form_transforms KERNEL_NAME(form_transforms)
void form_transforms(workspace *work);

#define extract_transform KERNEL_NAME(extract_transform)
void extract_transform(const workspace *work, int lane);

/* Sets the workspace's `analysis` for `count` vectors of state rows. */
#define multiply_by_transform KERNEL_NAME(multiply_by_transform)
void multiply_by_transform(const workspace *work, const vec *anomalies, int count, lookahead *ahead);

#endif
