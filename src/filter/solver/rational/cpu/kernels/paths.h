/* The steps from a group of points to their analysed rows.
 *
 * schedule.c groups the points by their path. across_points.c and across_rows.c walk a group's state rows, each with
 * its own meaning of a lane. They call `decompose` once for a group, and `analyze_rows` for each block of rows. */
#ifndef KAIROS_CPU_PATHS_H
#define KAIROS_CPU_PATHS_H

#include "solver/rational/cpu/kernels/product.h"
#include "solver/rational/cpu/kernels/workspace.h"

/* Forms and reduces G, factors the shifted systems, finds the mean's weights and reports the signal. It also declines
 * the points that need a higher precision, and notes their lanes in the workspace. */
#define decompose KERNEL_NAME(decompose)
void decompose(workspace *work, const point_group *group);

/* Up to ROW_BLOCK vectors of state rows in the tile. Vector r is the panel first + r. In single precision that is its
 * lower half, and its upper half is `apart` panels further on. */
typedef struct {
  int first, count, apart;
  const double *root_inflation; /* This is √ρ for each lane. */
  lookahead ahead;              /* The dense path fetches this while it multiplies. */
} row_block;

/* Replaces a block's rows in the tile by their analysis. */
#define analyze_rows KERNEL_NAME(analyze_rows)
void analyze_rows(workspace *work, solution_path path, row_block *block);

/* Analyses groups on the paths where a vector holds one dof of a group's points. */
#define analyze_across_points KERNEL_NAME(analyze_across_points)
void analyze_across_points(workspace *work, const point_group *groups, int count);

/* Analyses a group on a path where a vector holds consecutive rows of one point. */
#define analyze_across_rows KERNEL_NAME(analyze_across_rows)
void analyze_across_rows(workspace *work, const point_group *group);

/* Returns whether two points of a batch with a ready Gram matrix have the same transform. */
INLINE int share_transform(const kairos_batch *batch, int64_t a, int64_t b) {
  return batch->inflation[a] == batch->inflation[b] && (batch->used[a] > 0) == (batch->used[b] > 0);
}

/* Analyses consecutive points that share a transform, on the dense path. */
#define analyze_globally KERNEL_NAME(analyze_globally)
void analyze_globally(workspace *work, int64_t first, int64_t count);

#endif
