/* Making the table's records from rows of cells, which come from a CSV file or from arrays in memory. */
#ifndef KAIROS_TABULAR_RECORDS_H
#define KAIROS_TABULAR_RECORDS_H

#include "observations/ground.h"
#include "observations/tabular/cells.h"

struct record_reader {
  struct table *table;
  const struct source *source;
  struct cells cells; /* The caller puts each row here. */

  double max_qc;
  struct metres metres;
  struct kind kind;               /* of the row in hand */
  double *predictions;            /* likewise */
  struct conversion *conversions; /* of each column of metadata */
};

/* For the source that was begun last. */
struct record_reader new_record_reader(struct context *ctx, struct table *table, const struct header *header,
                                       char delimiter);

/* Adds the observation in the cells. A failure names neither the file nor the line. */
bool take_record(struct context *ctx, struct record_reader *reader);

/* Calls take_record for each row of this rank's share. A failure names the file and the line. */
typedef bool (*share_reader)(struct context *ctx, struct record_reader *reader, void *argument);

/* Collective: reads the shares, a second time if the dates turn out to have the month first, and ends the source. */
bool read_records(struct context *ctx, struct record_reader *reader, share_reader read_share, void *argument);

/* Afterwards: the decimal mark that is set, or else the one that the numbers have, or else 0. */
char settled_mark(const struct record_reader *reader);

#endif
