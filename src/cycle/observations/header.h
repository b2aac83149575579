/* What the columns of a CSV file hold. */
#ifndef KAIROS_HEADER_H
#define KAIROS_HEADER_H

#include "observations/table.h"

/* The numbers come first. */
enum column { QC = NUMBERS, VARIABLE, TYPE, UNITS, LEVEL_UNITS, DATE, COLUMNS };

enum { DATE_PARTS = 6 }; /* from the year to the second */

struct header {
  struct names titles;
  int64_t columns[COLUMNS];   /* -1 where absent */
  const char *units[NUMBERS]; /* as in "level (hPa)" */
  int64_t year_column;        /* where the parts of the date have a column each, the first of them */
  int date_part_count;        /* 0 if they have not */
  int64_t prediction_count, *predictions;
};

/* Whether a cell says that its value is missing. */
bool is_absent(const char *text);

/* How many of the value, the error and the position a row has titles for. A header has all three. */
int header_likeness(struct context *ctx, const struct table *table, struct names row);

/* Fails, naming the setting that would help, if a column is missing or could be either of two. */
bool read_header(struct context *ctx, struct table *table, struct names row, struct source *source,
                 struct header *header);

/* Whether a row states the columns' units, as the one below the header does in ERDDAP's and NDBC's tables. */
bool is_row_of_units(struct context *ctx, const struct header *header, struct names row);
/* Fails if the row contradicts the titles. */
bool take_row_of_units(struct context *ctx, struct names row, struct header *header);

#endif
