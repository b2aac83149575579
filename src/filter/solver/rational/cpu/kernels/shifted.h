/* Functions of the tridiagonal J, from the factors of I + J + sⱼI. `F` is (I + J)^(−1/2) = Σ wⱼ(I + J + sⱼI)⁻¹, or on
 * the dual path −Σ wⱼ/(1 + sⱼ)·(I + J + sⱼI)⁻¹, for which (I + SᵀS)^(−1/2) = I + SᵀUFUᵀS. */
#ifndef KAIROS_CPU_SHIFTED_H
#define KAIROS_CPU_SHIFTED_H

#include "solver/rational/cpu/kernels/workspace.h"

#define factor_shifted ISA_NAME(factor_shifted)
void factor_shifted(workspace *work, solution_path path);

/* x ← (I + J)⁻¹x. */
#define solve_unshifted ISA_NAME(solve_unshifted)
void solve_unshifted(const workspace *work, vec *x);

/* The trace of I − (I + J)⁻¹. */
#define degrees_of_freedom ISA_NAME(degrees_of_freedom)
vec degrees_of_freedom(const workspace *work);

/* x ← Fx for `count` rows x. */
#define apply_root ISA_NAME(apply_root)
void apply_root(const workspace *work, vec *x, int count);

/* The lower triangle of F. */
#define form_root ISA_NAME(form_root)
void form_root(const workspace *work, vec *triangle);

#endif
