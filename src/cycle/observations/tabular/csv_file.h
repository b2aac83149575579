/* The reader of CSV files, and of other tables of text. */
#ifndef KAIROS_CSV_FILE_H
#define KAIROS_CSV_FILE_H

#include <stdio.h>

#include "observations/table.h"

/* Collective: reads the last of the table's paths. */
bool read_csv(struct context *ctx, FILE *file, struct table *table);

#endif
