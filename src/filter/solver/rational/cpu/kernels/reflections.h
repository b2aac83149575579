/* Applies the reflections that householder.h finds to rows. */
#ifndef KAIROS_CPU_REFLECTIONS_H
#define KAIROS_CPU_REFLECTIONS_H

#include "solver/rational/cpu/kernels/workspace.h"

/* The parts of a pass over memory: one reflection's update, and the product that the next one needs. */
enum { UPDATE = 1, PRODUCT = 2 };

/* Must follow the reduction, before any of the others. */
#define pair_reflections ISA_NAME(pair_reflections)
void pair_reflections(workspace *work);

/* x ← Uᵀx and x ← Ux for up to ROW_BLOCK rows x. */
#define reflect_forward ISA_NAME(reflect_forward)
void reflect_forward(const workspace *work, vec *rows, int count);
#define reflect_back ISA_NAME(reflect_back)
void reflect_back(const workspace *work, vec *rows, int count);

/* Applies the reflections 2 to i, in that order, to each row i of a triangle. */
#define reflect_triangle_rows ISA_NAME(reflect_triangle_rows)
void reflect_triangle_rows(const workspace *work, vec *triangle);

#endif
