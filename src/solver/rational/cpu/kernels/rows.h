/* The steps of solver/epilogue.h for a panel of the tile. */
#ifndef KAIROS_CPU_ROWS_H
#define KAIROS_CPU_ROWS_H

#include "solver/rational/cpu/kernels/workspace.h"

/* Leaves the anomalies in the tile and returns the mean. Counts masked rows; they and constant ones become unwritable.
 */
#define begin_rows ISA_NAME(begin_rows)
vec begin_rows(workspace *work, int index);

/* Leaves the analysis in the tile. `analysis` is a row like the workspace's, or NULL without observations; its
 * anomalies still lack the factor √ρ. */
#define finish_rows ISA_NAME(finish_rows)
void finish_rows(workspace *work, int index, vec mean, vec root_inflation, vec *analysis);

#endif
