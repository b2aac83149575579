/* J = UᵀGU with U = Hₙ₋₁⋯H₂, where reflection Hᵢ clears row i of G up to its subdiagonal. */
#ifndef KAIROS_CPU_HOUSEHOLDER_H
#define KAIROS_CPU_HOUSEHOLDER_H

#include "solver/rational/cpu/kernels/workspace.h"

#define tridiagonalize ISA_NAME(tridiagonalize)
void tridiagonalize(workspace *work);

/* x ← Uᵀx and x ← Ux for up to ROW_BLOCK rows x. */
#define reflect_forward ISA_NAME(reflect_forward)
void reflect_forward(const workspace *work, vec *rows, int count);
#define reflect_back ISA_NAME(reflect_back)
void reflect_back(const workspace *work, vec *rows, int count);

/* B ← UBUᵀ for the lower triangle of a symmetric B. */
#define reflect_both_sides ISA_NAME(reflect_both_sides)
void reflect_both_sides(const workspace *work, vec *triangle);

#endif
