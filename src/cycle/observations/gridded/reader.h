/* The reader of satellites' products on a grid, in a swath or along a track. */
#ifndef KAIROS_GRIDDED_READER_H
#define KAIROS_GRIDDED_READER_H

#include "dataset/dataset.h"
#include "observations/table.h"

/* Collective: reads the last of the table's paths. Each of its gridded_fields becomes a source. */
bool read_gridded(struct context *ctx, const struct dataset *dataset, struct table *table);

#endif
