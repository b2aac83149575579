/* Divides one thread's memory among the arrays that the kernels need. */
#ifndef KAIROS_CPU_LAYOUT_H
#define KAIROS_CPU_LAYOUT_H

#include "solver/rational/cpu/kernels/workspace.h"

/* Points the arrays into `memory`, unless that is NULL. Returns the bytes that they take. */
#define lay_out_workspace KERNEL_NAME(lay_out_workspace)
size_t lay_out_workspace(workspace *work, const kairos_shape *shape, char *memory);

#endif
