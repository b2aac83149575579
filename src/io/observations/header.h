/* What the columns of a CSV file hold. */
#ifndef KAIROS_HEADER_H
#define KAIROS_HEADER_H

#include "io/observations/table.h"

/* The numbers come first. */
enum column { QC = NUMBERS, VARIABLE, TYPE, UNITS, LEVEL_UNITS, DATE, COLUMNS };

struct header {
  struct names titles;
  int64_t columns[COLUMNS];   /* -1 where absent */
  const char *units[NUMBERS]; /* as in "level (hPa)" */
  int64_t prediction_count, *predictions;
};

/* How many of the value, the error and the position a row has titles for. A header has all three. */
int header_likeness(struct context *ctx, const struct table *table, struct names row);

/* Fails, naming the setting that would help, if a column is missing or could be either of two. */
bool read_header(struct context *ctx, struct table *table, struct names row, struct source *source,
                 struct header *header);

#endif
