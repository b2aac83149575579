/* The observations' own columns in diagnostics.nc. */
#ifndef KAIROS_REPORT_METADATA_COLUMNS_H
#define KAIROS_REPORT_METADATA_COLUMNS_H

#include "observations/table.h"
#include "output/product.h"

/* Collective: adds an array along `dimension` for each column of the table's metadata. One whose name is `taken` gets
 * the prefix metadata_. */
void add_metadata_columns(struct context *ctx, struct product *product, const struct table *table, int dimension,
                          struct names taken);

#endif
