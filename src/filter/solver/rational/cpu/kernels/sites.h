/* SᵀS and Sᵀδ where observations share their sites, as the levels of a profile or an instrument's channels do.
 *
 * A site is a run of equal weights in a row of Q. With O = Σ ssᵀ over its observations, SᵀS = Σ qO costs one term per
 * site, and neighbouring points need mostly the same O. A few of them are summed together, over all their
 * sites; a term of weight 0 adds exactly nothing, so each point's bits are its own. */
#ifndef KAIROS_CPU_SITES_H
#define KAIROS_CPU_SITES_H

#include "solver/rational/cpu/kernels/workspace.h"

/* The longest row of Q that may be summed by sites; it bounds the workspace. */
INLINE int longest_sited_row(int members) { return smaller(4096, (1 << 18) / members); }

/* Whether the point's sites have enough observations each; that is never less than two on average. */
#define sums_by_sites ISA_NAME(sums_by_sites)
int sums_by_sites(const workspace *work, int64_t point);

/* Fills the table for as many of the leading groups as it holds, and returns that number, which is not 0. */
#define list_terms ISA_NAME(list_terms)
int list_terms(workspace *work, const point_group *groups, int count);

/* Sets `sums` in as many of the leading groups as the workspace holds, and returns that number, which is not 0. */
#define sum_sites ISA_NAME(sum_sites)
int sum_sites(workspace *work, point_group *groups, int group_count);

#endif
