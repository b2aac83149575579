/* Splitting a text into rows and fields. A row is a line, or several if a field in quotes holds line breaks. */
#ifndef KAIROS_ROWS_H
#define KAIROS_ROWS_H

#include "observations/bytes.h"
#include "observations/shares.h"
#include "support/text.h"

/* As a delimiter, this stands for any run of blanks and tabs. */
#define BLANKS ' '

struct rows {
  /* The row in hand, which lasts until the next is read: */
  struct names fields; /* without their quotes, and trimmed */
  int64_t line;        /* on which it starts */
  int64_t offset;      /* in bytes */
  struct bytes text;   /* as in the file, with its line break; only if `keeps_text` */

  int64_t next_line, next_offset;
  bool keeps_text;
  bool allows_stray_quotes; /* A title may have one, but among the data it would swallow the rows after it. */
  struct splitter *splitter;
};

struct rows open_rows(struct context *ctx, FILE *file);
void close_rows(struct rows *rows);

/* Goes to the start of some lines, after which the text seems to end. */
void seek_rows(struct rows *rows, struct lines lines, char delimiter);
/* Goes to the start of the file, but past any byte-order mark. */
void rewind_rows(struct rows *rows, char delimiter);

/* `*found` becomes false at the end. A failure names neither the file nor the line. */
bool next_row(struct context *ctx, struct rows *rows, bool *found);

#endif
