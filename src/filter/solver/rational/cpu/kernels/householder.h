/* J = UᵀGU with U = Hₙ₋₁⋯H₂, where reflection Hᵢ clears row i of G up to its subdiagonal. */
#ifndef KAIROS_CPU_HOUSEHOLDER_H
#define KAIROS_CPU_HOUSEHOLDER_H

#include "solver/rational/cpu/kernels/workspace.h"

#define tridiagonalize ISA_NAME(tridiagonalize)
void tridiagonalize(workspace *work);

/* B ← UBUᵀ for the lower triangle of a symmetric B. */
#define reflect_both_sides ISA_NAME(reflect_both_sides)
void reflect_both_sides(const workspace *work, vec *triangle);

#endif
