/* The observations' own further columns, which `Observations/Metadata` names.
 *
 * They stay on the rank that read them. Any rank fetches those of any observations by their IDs, so the records need
 * no room for them, and may be moved, sorted and dropped freely. */
#ifndef KAIROS_METADATA_H
#define KAIROS_METADATA_H

#include "observations/bytes.h"
#include "observations/table.h"
#include "state/model/scope.h"

/* What one observation has in one column. */
struct metadata_entry {
  double number; /* NaN if it is missing, or is not a number */
  int64_t text;  /* in a column of text, the index into its `texts`; -1 if it is missing, and in other columns */
};

/* It is the same on all ranks. */
struct metadata_column {
  const char *name;
  bool is_present;   /* Some file has it. Only a preset may name a column that none has. */
  const char *units; /* of the numbers, as the first file states them that does; or NULL */

  /* A column is text if a file stores it so, or if numbers would lose something of it, as of "KJFK" or "03772". */
  bool is_text;
  struct names texts;     /* each once, in ascending order */
  const char *non_number; /* one of those that is neither a number nor a sign of a missing one; or NULL */
};

/* Consecutive observations that one rank has read. */
struct metadata_share {
  int64_t first_id;
  int64_t first_row;
  int64_t rank;
};

struct metadata {
  int64_t count;
  struct metadata_column *columns;

  struct metadata_entry *rows; /* of `count` entries, in the order in which this rank read the observations */
  int64_t share_count;
  struct metadata_share *shares; /* of all ranks, by ascending ID */
  struct bytes spellings;        /* until the reading ends, an entry's `text` is the offset of a string in here */
};

/* Collective, for a table that has metadata: a row of entries for each of the observations, which the caller releases.
 * The second takes consecutive IDs. Each rank asks for what it likes, or for nothing. */
struct metadata_entry *fetch_metadata(struct context *ctx, const struct table *table,
                                      const struct observation *observations, int64_t count);
struct metadata_entry *fetch_metadata_range(struct context *ctx, const struct table *table, int64_t first_id,
                                            int64_t count);

/* Lets formulas name the columns of a table that has been read. They then need an observation's numbers, in the order
 * of its entries, as the `site_metadata` of the column that evaluates them. */
void add_metadata_to_scope(struct context *ctx, const struct table *table, struct scope *scope);

/* Collective: the same as [observation][column], with only the numbers. It is NULL if the table has no metadata. */
double *fetch_metadata_numbers(struct context *ctx, const struct table *table, const struct observation *observations,
                               int64_t count);

/* ---- For the readers ---- */

/* The user's columns, and then the preset's. NULL if they name none. */
struct metadata *new_metadata(struct context *ctx, const struct config *config);
/* After the last file, removes the columns that none has. If that is all, the table has no metadata. */
void drop_absent_metadata(struct table *table);

/* Every rank says that the source in hand has a column, and gets the conversion from its units, which may be NULL. */
bool offer_metadata(struct context *ctx, struct table *table, int64_t column, const char *units, bool is_text,
                    struct conversion *conversion);

/* Gives the last observation a row of missing entries. */
void add_metadata_row(struct context *ctx, struct table *table);
/* Of this rank's observation number `row`. */
static inline struct metadata_entry *metadata_entry_at(const struct table *table, int64_t row, int64_t column) {
  return &table->metadata->rows[row * table->metadata->count + column];
}
/* Keeps how a file spells an entry. An empty text is a missing one. */
void spell_metadata(struct context *ctx, struct table *table, struct metadata_entry *entry, const char *text);
/* That spelling, or NULL. */
const char *spelling_of(const struct table *table, const struct metadata_entry *entry);

/* Collective, at the end of a source. `first_id` is that of this rank's share. */
void note_metadata_shares(struct context *ctx, struct table *table, int64_t first_id);

#endif
