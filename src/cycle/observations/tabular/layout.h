/* How a CSV file is laid out: its delimiter, its header, any row of units, and which rows below them hold no data. */
#ifndef KAIROS_CSV_LAYOUT_H
#define KAIROS_CSV_LAYOUT_H

#include "observations/tabular/header.h"
#include "observations/tabular/rows.h"

struct csv_layout {
  char delimiter;
  char decimal_mark; /* known once the rows have been read */
  struct header header;
  struct names header_row, units_row; /* their fields; the latter has none if there is no such row */
  struct lines from_header, data;     /* each goes on to the end of the file */
};

/* Reads the top of a file, and describes the source by its header. A failure names the file. */
bool find_layout(struct context *ctx, struct rows *rows, struct table *table, struct source *source,
                 struct csv_layout *layout);

/* The header and the units come again in a file that was joined from several. A remark is a comment or an empty row. */
enum row_role { HEADER_ROW, UNITS_ROW, REMARK_ROW, DATA_ROW };

enum row_role role_of_row(const struct csv_layout *layout, struct names row);

/* The number of a row's fields, without any empty ones beyond the last title. */
int64_t count_fields(const struct csv_layout *layout, struct names row);

#endif
