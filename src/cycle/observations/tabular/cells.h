/* From the cells of one row of a table to numbers and times. */
#ifndef KAIROS_CELLS_H
#define KAIROS_CELLS_H

#include "observations/tabular/evidence.h"
#include "observations/tabular/given_cells.h"
#include "observations/tabular/header.h"

enum { MAX_TIME_BYTES = 128 };

struct cells {
  const struct header *header;
  struct names fields;       /* of a row of text */
  struct given_cells *given; /* or else a row of a table in memory */
  int64_t line;

  char delimiter;
  char mark;             /* the decimal mark, or 0 unless the user sets it */
  enum date_order order; /* that the dates are taken to have */
  struct evidence evidence;

  /* The last time that was spelled out, since many rows in turn often have the same. Empty the text to forget it. */
  char last_time_text[MAX_TIME_BYTES];
  double last_time;
};

static inline const char *cell_text(struct context *ctx, const struct cells *cells, int64_t column) {
  return cells->given ? given_text(ctx, cells->given, column) : cells->fields.items[column];
}

/* Where a table in memory has a cell with this content; or NULL. */
static inline const double *given_number(const struct cells *cells, int64_t column, enum given_content content) {
  const struct given_column *given = cells->given ? &cells->given->table->columns[column] : NULL;
  return given && given->content == content ? &given->numbers[cells->given->row] : NULL;
}

/* These give NaN for a cell that is missing, and for a column of -1. */
bool take_number(struct context *ctx, struct cells *cells, int64_t column, double *number);
/* Unless it is `needed`, a time that is not understood is missing. */
bool take_time(struct context *ctx, struct cells *cells, bool needed, double *time);

/* For a text that gives no evidence of the decimal mark, such as a count of hours. `mark` is 0 if it is unknown. The
 * result is NaN if the number is missing, and infinite if the text is not plainly a number. */
double plain_number(const char *text, char mark, char delimiter);

#endif
