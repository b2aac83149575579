/* The reader of DART's obs_seq files. */
#ifndef KAIROS_DART_READER_H
#define KAIROS_DART_READER_H

#include <stdio.h>

#include "observations/table.h"

/* Collective: reads the last of the table's paths. */
bool read_dart(struct context *ctx, FILE *file, struct table *table);

#endif
