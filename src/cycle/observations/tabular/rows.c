/* libcsv splits the fields. It is given one line at a time, so that the place of each row in the file is known. */
#include "observations/tabular/rows.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELD_BYTES = 1 << 16, MAX_ROW_BYTES = 1 << 22, MAX_COLUMNS = 1 << 17, BLOCK_BYTES = 1 << 16 };

struct splitter {
  FILE *file;
  char delimiter;
  struct csv_parser parser;

  char *block; /* what was last read from the file, and then a NUL */
  size_t block_length, block_used;
  int64_t unread; /* the bytes after the block that may still be read */

  char *field_texts; /* the fields of the row in hand, one after another */
  size_t field_bytes;
  bool has_row, is_too_long;
};

/* ---- What libcsv calls ---- */

static void end_field(void *bytes, size_t length, void *data) {
  struct rows *rows = data;
  struct splitter *splitter = rows->splitter;
  if (!bytes && splitter->delimiter == BLANKS) return; /* It lay between two blanks. */
  if (splitter->field_bytes + length >= MAX_ROW_BYTES || rows->fields.count == MAX_COLUMNS) {
    splitter->is_too_long = true;
    return;
  }

  char *field = splitter->field_texts + splitter->field_bytes;
  if (bytes) memcpy(field, bytes, length);
  field[length] = '\0';
  splitter->field_bytes += length + 1;

  bool is_trimmed = length == 0 || (field[0] > ' ' && field[length - 1] > ' ');
  rows->fields.items[rows->fields.count++] = is_trimmed ? field : trim(field);
}

static void end_row(int terminator, void *data) {
  const struct rows *rows = data;
  (void)terminator;
  rows->splitter->has_row = true;
}

static void *grow_field(void *field, size_t size) { return size > MAX_FIELD_BYTES ? NULL : realloc(field, size); }

/* These say what may pad a field. libcsv's own choice includes the tab, which may be the delimiter. */
static int is_blank(unsigned char c) { return c == ' '; }
static int is_never_blank(unsigned char c) { return c == '\0'; }

/* ---- Opening and seeking ---- */

static void free_parser(void *parser) { csv_free(parser); }

struct rows open_rows(struct context *ctx, FILE *file) {
  struct splitter *splitter = allocate(ctx, 1, sizeof *splitter);
  close_later(ctx, free_parser, &splitter->parser);
  splitter->file = file;
  splitter->block = allocate(ctx, BLOCK_BYTES + 1, 1);
  splitter->field_texts = allocate(ctx, MAX_ROW_BYTES, 1);
  return (struct rows){.fields.items = allocate(ctx, MAX_COLUMNS, sizeof(const char *)), .splitter = splitter};
}

void close_rows(struct rows *rows) {
  csv_free(&rows->splitter->parser);
  release(rows->splitter->block);
  release(rows->splitter->field_texts);
  release((void *)rows->fields.items);
  release(rows->text.items);
}

void seek_rows(struct rows *rows, struct lines lines, char delimiter) {
  struct splitter *splitter = rows->splitter;
  fseeko(splitter->file, lines.begin, SEEK_SET);
  splitter->block_length = 0;
  splitter->block_used = 0;
  splitter->unread = lines.end - lines.begin;
  rows->next_offset = lines.begin;
  rows->next_line = lines.first;

  splitter->delimiter = delimiter;
  csv_free(&splitter->parser);
  csv_init(&splitter->parser, 0);
  csv_set_delim(&splitter->parser, delimiter);
  csv_set_space_func(&splitter->parser, delimiter == BLANKS ? is_never_blank : is_blank);
  csv_set_realloc_func(&splitter->parser, grow_field);
}

void rewind_rows(struct rows *rows, char delimiter) {
  static const char byte_order_mark[] = {'\xEF', '\xBB', '\xBF'};
  char start[sizeof byte_order_mark] = "";
  rewind(rows->splitter->file);
  bool has_mark =
      fread(start, sizeof start, 1, rows->splitter->file) && memcmp(start, byte_order_mark, sizeof start) == 0;
  seek_rows(rows, (struct lines){has_mark ? sizeof start : 0, INT64_MAX, 1}, delimiter);
}

/* ---- Reading ---- */

/* Reads the next block if this one is used up. */
static bool has_bytes(struct splitter *splitter) {
  if (splitter->block_used < splitter->block_length) return true;
  splitter->block_length = fread(splitter->block, 1, smaller(splitter->unread, BLOCK_BYTES), splitter->file);
  splitter->block[splitter->block_length] = '\0';
  splitter->block_used = 0;
  splitter->unread -= (int64_t)splitter->block_length;
  return splitter->block_length > 0;
}

/* Moves past bytes of the block, and returns them. */
static char *take_bytes(struct context *ctx, struct rows *rows, size_t count) {
  char *bytes = rows->splitter->block + rows->splitter->block_used;
  if (rows->keeps_text) add_bytes(ctx, &rows->text, bytes, (int64_t)count);
  rows->splitter->block_used += count;
  rows->next_offset += (int64_t)count;
  return bytes;
}

static bool check_parsed(struct context *ctx, struct splitter *splitter, bool parsed) {
  if (splitter->is_too_long)
    return fail(ctx, "the row is beyond the limits of %d bytes and %d fields", MAX_ROW_BYTES, MAX_COLUMNS);
  if (parsed) return true;
  if (csv_error(&splitter->parser) == CSV_EPARSE)
    return fail(ctx,
                "a quote is out of place or never closed; a field with quotes in it needs quotes around it, and its "
                "own doubled");
  return fail(ctx, "a field is longer than the limit of %d bytes; is a quote never closed?", MAX_FIELD_BYTES);
}

static bool parse_bytes(struct context *ctx, struct rows *rows, size_t count) {
  struct splitter *splitter = rows->splitter;
  char *bytes = take_bytes(ctx, rows, count);
  for (size_t i = 0; splitter->delimiter == BLANKS && i < count; i++)
    if (bytes[i] == '\t') bytes[i] = ' ';
  return check_parsed(ctx, splitter, csv_parse(&splitter->parser, bytes, count, end_field, end_row, rows) == count);
}

/* After a CR, an LF belongs to the same line break. libcsv gets it only within a field. */
static bool finish_break(struct context *ctx, struct rows *rows) {
  struct splitter *splitter = rows->splitter;
  if (!has_bytes(splitter) || splitter->block[splitter->block_used] != '\n') return true;
  if (!splitter->has_row) return parse_bytes(ctx, rows, 1);
  take_bytes(ctx, rows, 1);
  return true;
}

/* Parses up to the end of the line, or of the block. */
static bool parse_line(struct context *ctx, struct rows *rows) {
  const struct splitter *splitter = rows->splitter;
  const char *start = splitter->block + splitter->block_used;
  size_t length = strcspn(start, "\r\n");
  char ending = start[length];
  if (!parse_bytes(ctx, rows, length + (ending != '\0'))) return false;

  if (!ending)
    return splitter->block_used == splitter->block_length ||
           fail(ctx, "there is a NUL byte, so this is not UTF-8 text; save the file as CSV in UTF-8");
  rows->next_line++;
  return ending == '\n' || finish_break(ctx, rows);
}

bool next_row(struct context *ctx, struct rows *rows, bool *found) {
  struct splitter *splitter = rows->splitter;
  rows->line = rows->next_line;
  rows->offset = rows->next_offset;
  rows->fields.count = 0;
  rows->text.count = 0;
  splitter->field_bytes = 0;
  splitter->has_row = false;
  splitter->is_too_long = false;
  csv_set_opts(&splitter->parser, CSV_REPALL_NL | (splitter->delimiter == BLANKS ? CSV_EMPTY_IS_NULL : 0) |
                                      (rows->allows_stray_quotes ? 0 : CSV_STRICT | CSV_STRICT_FINI));

  *found = has_bytes(splitter);
  while (!splitter->has_row && has_bytes(splitter))
    if (!parse_line(ctx, rows)) return false;

  /* The last line may lack its break. */
  return splitter->has_row || check_parsed(ctx, splitter, csv_fini(&splitter->parser, end_field, end_row, rows) == 0);
}
