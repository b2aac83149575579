/* What one cell leaves open, the file as a whole may settle: the decimal mark, and the order of a date's parts. */
#ifndef KAIROS_EVIDENCE_H
#define KAIROS_EVIDENCE_H

#include "observations/table.h"
#include "observations/tabular/dates.h"

enum decimal_mark { POINT, COMMA, DECIMAL_MARKS };

/* Where a spelling was first met. The line is 0 if it never was. */
struct sighting {
  int64_t line;
  char example[48];
};

struct evidence {
  struct sighting marks[DECIMAL_MARKS];
  struct sighting certain_marks[DECIMAL_MARKS]; /* in numbers where they cannot group thousands */
  struct sighting orders[NO_ORDER];
};

/* A decimal comma goes with semicolons, and a point with other delimiters. */
static inline char usual_mark(char delimiter) { return delimiter == ';' ? ',' : '.'; }

void note_mark(struct evidence *evidence, char mark, int64_t line, const char *text);
void note_order(struct evidence *evidence, enum date_order order, int64_t line, const char *text);

/* Collective: each spelling gets its first sighting on any rank. */
void join_evidence(struct context *ctx, struct evidence *evidence);

/* Collective: fails if the numbers have two marks, or one that could be a thousands separator. `ok` says whether this
 * rank read all its rows; its failure stands if it is on an earlier line. */
bool check_marks(struct context *ctx, const struct source *source, const struct evidence *evidence, char delimiter,
                 bool ok);

/* The mark that the numbers have, or 0 if they have none. */
char mark_of_numbers(const struct evidence *evidence);
/* The order that the dates have. It is EITHER_ORDER if that is unknown, and NO_ORDER if it does not matter. */
enum date_order order_of_dates(const struct evidence *evidence);

#endif
