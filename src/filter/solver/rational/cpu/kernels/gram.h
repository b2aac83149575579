/* G = SᵀS and Sᵀδ of a group, into the workspace's `matrix` and `mean_weights`. */
#ifndef KAIROS_CPU_GRAM_H
#define KAIROS_CPU_GRAM_H

#include "solver/rational/cpu/kernels/workspace.h"

#define form_gram ISA_NAME(form_gram)
void form_gram(workspace *work, const point_group *group);

/* From the batch's ready Gram matrix. */
#define copy_gram ISA_NAME(copy_gram)
void copy_gram(workspace *work);

#endif
