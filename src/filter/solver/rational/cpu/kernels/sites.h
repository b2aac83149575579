/* SᵀS and Sᵀδ where observations share their sites, as the levels of a profile or an instrument's channels do.
 *
 * A site is a run of equal weights in a row of Q. With O = Σ ssᵀ over its observations, SᵀS = Σ qO costs one term per
 * site, and neighbouring points need mostly the same O. A few neighbours are summed together, over all their sites. A
 * term of weight 0 adds exactly nothing, so each point's bits are its own. */
#ifndef KAIROS_CPU_SITES_H
#define KAIROS_CPU_SITES_H

#include "solver/rational/cpu/kernels/gram.h"

enum {
  /* Each of the neighbours has this many vectors of its sums in registers at a time. */
  TERM_VECTORS = VECTOR_REGISTERS == 32 ? 5
                 : LANES == 2           ? 4
                                        : 3,
  /* This many vectors of each O are formed at a time. That is no fewer than a square's diagonals. */
  SITE_VECTORS = 2 * TERM_VECTORS
};

/* Returns the longest row of Q that may be summed by sites, which bounds the workspace. Beyond twice the large order no
 * row is, since the blocked reduction saves more than the sites do. */
INLINE int longest_sited_row(int members) { return members < 2 * LARGE_ORDER ? smaller(4096, (1 << 18) / members) : 0; }

/* Returns whether the point's sites have enough observations each. That is never less than two on average. */
#define sums_by_sites KERNEL_NAME(sums_by_sites)
int sums_by_sites(const workspace *work, int64_t point);

/* Fills the table for as many of the leading groups as it holds, and returns that number, which is not 0. */
#define list_terms KERNEL_NAME(list_terms)
int list_terms(workspace *work, const point_group *groups, int count);

/* Sets `sums` in as many of the leading groups as the workspace holds, and returns that number, which is not 0. */
#define sum_sites KERNEL_NAME(sum_sites)
int sum_sites(workspace *work, point_group *groups, int group_count);

#endif
