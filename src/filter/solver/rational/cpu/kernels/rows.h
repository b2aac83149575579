/* The steps of solver/epilogue.h for panels of the tile. */
#ifndef KAIROS_CPU_ROWS_H
#define KAIROS_CPU_ROWS_H

#include "solver/rational/cpu/kernels/workspace.h"

/* Leaves the anomalies of `count` panels in the tile, and gives their means. Counts masked rows; they and constant
 * ones become unwritable. Returns whether any row is still writable. */
#define begin_rows ISA_NAME(begin_rows)
int begin_rows(workspace *work, int first, int count, vec *means);

/* Leaves the analysis in the tile. `analysis` is a row like the workspace's, or NULL without observations; its
 * anomalies still lack the factor √ρ. */
#define finish_rows ISA_NAME(finish_rows)
void finish_rows(workspace *work, int index, vec mean, vec root_inflation, vec *analysis);

#endif
