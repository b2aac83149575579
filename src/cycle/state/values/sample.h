/* A sample of bounded size from one variable of an ensemble of any size. It does not depend on the ranks, and no call
 * is collective. */
#ifndef KAIROS_SAMPLE_H
#define KAIROS_SAMPLE_H

#include "state/files/inventory.h"

enum { ALL_LEVELS = -1 };

/* It holds whole columns, or single points of one level, in a few stretches of consecutive cells. */
struct sample {
  const struct grid *grid;
  int64_t members, levels;
  int64_t count, stretch_length; /* How many cells there are in all, and in each stretch. */
  int64_t *cells;
  float *anomalies; /* [cell][level][member], scaled to a length of 1; NaN where masked or without spread. */
};

/* `level` is an index, or ALL_LEVELS. Of any further dimension the first index is taken. */
bool read_sample(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable, int64_t level,
                 struct sample *sample);
void release_sample(struct sample *sample);

/* Evaluates a vertical coordinate of the first member at the sample's points, into values[cell][level]. */
bool read_sample_levels(struct context *ctx, const struct ensemble *ensemble, const struct sample *sample,
                        const struct quantity *coordinate, double *values);

/* A point is cell × levels + level, where the cell is an index into the sample. */
bool has_spread(const struct sample *sample, int64_t point);
double sample_correlation(const struct sample *sample, int64_t point, int64_t other);

#endif
