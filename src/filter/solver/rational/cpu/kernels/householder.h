/* Reduces a group's matrices to tridiagonal form, with a point in each lane.
 *
 * The result is J = UᵀGU with U = Hₙ₋₁⋯H₂, where the reflection Hᵢ clears row i of G up to its subdiagonal. Row i of
 * the workspace's `matrix` then holds the vector of Hᵢ, followed by a zero. */
#ifndef KAIROS_CPU_HOUSEHOLDER_H
#define KAIROS_CPU_HOUSEHOLDER_H

#include "solver/rational/cpu/kernels/workspace.h"

/* A row with a squared norm below this is not reflected. It is nothing beside I, and τ might overflow. */
#define NEGLIGIBLE_SQUARES ((real)(IS_SINGLE ? 1e-20 : 1e-40))

/* This also replaces each row of the workspace's `mean_weights` by Uᵀ times it. */
#define tridiagonalize KERNEL_NAME(tridiagonalize)
void tridiagonalize(workspace *work);

/* Replaces the lower triangle of a symmetric B by that of UBUᵀ. */
#define reflect_both_sides KERNEL_NAME(reflect_both_sides)
void reflect_both_sides(const workspace *work, vec *triangle);

#endif
