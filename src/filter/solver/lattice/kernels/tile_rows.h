/* Moves a tile's rows between the fields and the matrices that the products read and write. */
#ifndef KAIROS_LATTICE_TILE_ROWS_H
#define KAIROS_LATTICE_TILE_ROWS_H

#include "core/simd.h"
#include "solver/lattice/lattice.h"

enum { PANEL_ROWS = 16 }; /* that are moved together: a cache line of floats */

typedef struct {
  const kairos_lattice_job *job;
  int32_t first, end;              /* in the list of points */
  int32_t *row_starts;             /* [listed − first] */
  const kairos_lattice_run **runs; /* likewise */

  /* A row of `anomalies` has the members', the static members' and then zeros. A row of `products` has the members'
   * departures from the forecast's mean, and then the control's increment. Both pitches are multiples of DOUBLE_LANES.
   */
  int is_single;
  void *anomalies, *products;
  size_t anomaly_pitch, product_pitch;
  double *panel; /* [anomaly_pitch + product_pitch + 1][PANEL_ROWS] */
} tile_rows;

#define gather_anomalies ISA_NAME(gather_anomalies)
void gather_anomalies(const tile_rows *tile);

/* Writes the analysis, and returns the number of masked rows. It reads only the products of points with observations.
 */
#define finish_tile ISA_NAME(finish_tile)
int64_t finish_tile(const tile_rows *tile);

#endif
