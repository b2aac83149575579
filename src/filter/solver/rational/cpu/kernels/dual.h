/* The dual path, for fewer observations than members: G = SSᵀ, and rows pass through observation space. */
#ifndef KAIROS_CPU_DUAL_H
#define KAIROS_CPU_DUAL_H

#include "solver/rational/cpu/kernels/workspace.h"

#define form_dual_gram ISA_NAME(form_dual_gram)
void form_dual_gram(workspace *work, const point_group *group);

/* `projected` = S·f for `count` rows f, with the weak observations' share of the increments in `analysis`. */
#define project_rows ISA_NAME(project_rows)
void project_rows(workspace *work, const vec *anomalies, int count);

/* `analysis` = f + Sᵀ·`projected`. */
#define expand_rows ISA_NAME(expand_rows)
void expand_rows(workspace *work, const vec *anomalies, int count);

#endif
