/* The steps of solver/epilogue.h for one panel of the tile: what happens to its rows before and after the transform.
 * These steps are always in double precision.
 *
 * A vector of floats has twice the lanes of a panel, so in single precision two panels are transformed side by side.
 * Each reads and writes one half of the vectors. Its rows are scaled to a greatest anomaly of about 1 on the way, so
 * that no field is too large or too small for floats. */
#ifndef KAIROS_CPU_ROWS_H
#define KAIROS_CPU_ROWS_H

#include "solver/rational/cpu/kernels/tile.h"

/* What the two steps must remember of a panel's rows. */
typedef struct {
  _Alignas(VECTOR_BYTES) double mean[DOUBLE_LANES];
  double scale[DOUBLE_LANES]; /* In single precision, the anomalies were divided by this. */
} row_moments;

/* Replaces the panel's members by their anomalies. It counts the masked rows, and makes those and the constant ones
 * unwritable. If any row is left, the single-precision form writes its half of a vector for each member. It keeps the
 * anomalies in the tile only if the relaxation needs them. */
#define centre_panel ISA_NAME(centre_panel)
void centre_panel(state_tile *tile, int panel, row_moments *moments);
#define centre_panel_single ISA_NAME(centre_panel_single)
void centre_panel_single(state_tile *tile, int panel, row_moments *moments, float *anomalies);

/* Replaces the panel's anomalies by the analysis. `analysis` has a vector for each member's transformed anomaly, which
 * still lacks the factor √ρ, and then one for each innovation's increment. In double precision it is NULL for rows
 * without observations. `root_inflation` is √ρ for each row. */
#define finish_panel ISA_NAME(finish_panel)
void finish_panel(const state_tile *tile, int panel, const row_moments *moments, const double *root_inflation,
                  const double *analysis);
#define finish_panel_single ISA_NAME(finish_panel_single)
void finish_panel_single(const state_tile *tile, int panel, const row_moments *moments, const double *root_inflation,
                         const float *analysis);

#endif
