/* The blocked paths, which solve one point of a large order at a time. A group's matrices would take LANES times the
 * memory, and the reduction would wait for it.
 *
 * G is a plain square matrix here, with its columns across the lanes and its rows `pitch` vectors apart. Only its lower
 * triangle and the whole squares on its diagonal are used. It is padded with zeros to whole blocks of reflections.
 * After the reduction, row i holds the vector v of reflection i, followed by zeros to the end of its block, and
 * U = Hₙ₋₁⋯H₁.
 *
 * The tridiagonal J and the mean's weights are then copied to every lane. So shifted.h serves these paths too, with a
 * state row of the same point in each lane. */
#ifndef KAIROS_CPU_BLOCKED_H
#define KAIROS_CPU_BLOCKED_H

#include "solver/rational/cpu/kernels/workspace.h"

INLINE int padded_order(int order) { return (order + REFLECTION_BLOCK - 1) / REFLECTION_BLOCK * REFLECTION_BLOCK; }
INLINE size_t blocked_pitch(int order) { return odd_pitch(padded_order(order) / LANES); }
INLINE size_t observed_panel_pitch(int members) { return odd_pitch(vectors_for(members) * LANES); }

INLINE vec *blocked_row(const blocked_arrays *arrays, int row) { return arrays->matrix + row * arrays->pitch; }

/* These form G in the blocked `matrix`, and Sᵀδ in its `right_sides`. The dual form has δ there instead, with its weak
 * part separated as in dual.h. */
#define form_blocked_gram KERNEL_NAME(form_blocked_gram)
void form_blocked_gram(workspace *work, int64_t point);
#define form_blocked_dual_gram KERNEL_NAME(form_blocked_dual_gram)
void form_blocked_dual_gram(workspace *work, int64_t point);

/* These are project_rows and expand_rows of dual.h. */
#define project_blocked KERNEL_NAME(project_blocked)
void project_blocked(const workspace *work, const vec *anomalies, int count);
#define expand_blocked KERNEL_NAME(expand_blocked)
void expand_blocked(const workspace *work, const vec *anomalies, int count);

/* Sets the blocked `product` to the leading `order` rows and columns of G times x, which must be zero beyond them. */
#define multiply_by_matrix KERNEL_NAME(multiply_by_matrix)
void multiply_by_matrix(const blocked_arrays *arrays, int order, const vec *x);

/* Reduces G. It leaves J in the workspace, and Uᵀ times the right sides in its `mean_weights`. */
#define reduce_blocked KERNEL_NAME(reduce_blocked)
void reduce_blocked(workspace *work);

/* These replace each of up to ROW_BLOCK rows x by Uᵀx, and by Ux. */
#define reflect_forward_blocked KERNEL_NAME(reflect_forward_blocked)
void reflect_forward_blocked(const workspace *work, vec *rows, int count);
#define reflect_back_blocked KERNEL_NAME(reflect_back_blocked)
void reflect_back_blocked(const workspace *work, vec *rows, int count);

#endif
