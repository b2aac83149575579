/* The ways from a group of points to their analysed rows. */
#ifndef KAIROS_CPU_PATHS_H
#define KAIROS_CPU_PATHS_H

#include "solver/rational/cpu/kernels/workspace.h"

/* Forms and reduces G, factors the shifted systems, finds the mean weights and reports the signal. */
#define decompose ISA_NAME(decompose)
void decompose(workspace *work, const point_group *group);

/* Any path but the dense one: a panel holds one dof of a group's points. */
#define analyze_by_lanes ISA_NAME(analyze_by_lanes)
void analyze_by_lanes(workspace *work, const point_group *groups, int count);

/* The dense path: a panel holds consecutive rows that share a transform. */
#define analyze_densely ISA_NAME(analyze_densely)
void analyze_densely(workspace *work, const point_group *group);

/* For two points of a batch with a ready Gram matrix. */
INLINE int share_transform(const kairos_batch *batch, int64_t a, int64_t b) {
  return batch->inflation[a] == batch->inflation[b] && (batch->used[a] > 0) == (batch->used[b] > 0);
}

/* The dense path for consecutive points that share a transform. `formed` is a
 * point whose transform the workspace holds, or −1; returns the one that it holds afterwards. */
#define analyze_globally ISA_NAME(analyze_globally)
int64_t analyze_globally(workspace *work, int64_t first, int64_t count, int64_t formed);

#endif
