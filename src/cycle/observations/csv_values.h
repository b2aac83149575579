/* From a CSV file's cells to numbers and times. What one cell leaves open, the file as a whole may settle. */
#ifndef KAIROS_CSV_VALUES_H
#define KAIROS_CSV_VALUES_H

#include "observations/dates.h"
#include "observations/header.h"

/* Where a spelling was first met; the line is 0 if it never was. */
struct evidence {
  int64_t line;
  char example[48];
};

struct spellings {
  struct evidence marks[2], certain_marks[2]; /* point and comma; the latter cannot group thousands */
  struct evidence orders[NO_ORDER];
};

struct cells {
  const struct header *header;
  struct names row;
  int64_t line;
  char delimiter, mark; /* the mark is 0 unless the user sets it */
  enum date_order order;
  struct spellings spellings;
};

/* These give NaN for a cell that is missing, and for a column of -1. */
bool take_number(struct context *ctx, struct cells *cells, int64_t column, double *number);
/* Unless it is `needed`, a time that is not understood is missing. */
bool take_time(struct context *ctx, struct cells *cells, bool needed, double *time);

/* Collective: each spelling gets its first evidence of all ranks. */
void join_spellings(struct context *ctx, struct spellings *spellings);
/* `ok` says whether this rank read all its rows; its failure stands if it is the earlier one. */
bool check_marks(struct context *ctx, const struct source *source, const struct cells *cells, bool ok);
/* The order that the file's dates all have; EITHER_ORDER if that matters and is unknown. */
enum date_order order_of_dates(const struct spellings *spellings);

#endif
