/* The dual path of a group, for points with fewer observations than members. G is SSᵀ, and the rows pass through the
 * space of the observations. S is kept in the workspace's `observed` as [observation][member], with a point in each
 * lane. A point with fewer observations than its group has rows of zeros after its own.
 *
 * An observation of little spread may have a huge innovation, whose rounding the reflections would spread over all the
 * others. So the part δ′ of δ from observations with G[k][k] < 1 goes round them: (I + G)⁻¹δ′ = δ′ − (I + G)⁻¹Gδ′.
 * The workspace's `weak_innovations` hold δ′, and its `mean_weights` start as δ − δ′ − Gδ′. */
#ifndef KAIROS_CPU_DUAL_H
#define KAIROS_CPU_DUAL_H

#include "solver/rational/cpu/kernels/workspace.h"

#define form_dual_gram KERNEL_NAME(form_dual_gram)
void form_dual_gram(workspace *work, const point_group *group);

/* Sets `projected` to S·f for `count` rows f. */
#define project_rows KERNEL_NAME(project_rows)
void project_rows(const workspace *work, const vec *anomalies, int count);

/* Sets `analysis` to f + Sᵀ·`projected`. */
#define expand_rows KERNEL_NAME(expand_rows)
void expand_rows(const workspace *work, const vec *anomalies, int count);

#endif
