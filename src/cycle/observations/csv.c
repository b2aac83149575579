/* Observations from tables of text, as spreadsheets save them and data centres serve them. libcsv splits the fields;
 * the delimiter is the one with which a row near the top becomes a header. */
#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "observations/csv_values.h"
#include "observations/lines.h"
#include "observations/readers.h"
#include "support/ranks.h"

enum { MAX_FIELD_BYTES = 1 << 16, MAX_ROW_BYTES = 1 << 22, MAX_COLUMNS = 1 << 17 };
enum { MAX_TITLE_LINES = 200, MAX_TITLE_BYTES = 1 << 20, MAX_JOINED_TITLES = 2000 };

struct reader {
  struct context *ctx;
  struct table *table;
  struct source *source;
  struct csv_parser *parser;
  struct cells cells; /* of the row in hand */
  double max_qc;
  bool stopped, failed, after_return;
  int64_t breaks_in_row, title_bytes, numbers_above;

  char *text; /* the row's fields, one after another */
  size_t used;

  int likeness; /* of the best candidate for the header; 3 once it is found */
  int64_t header_line;
  struct names candidate, header_row; /* its titles, and its fields */
  struct header header;
  enum { AMONG_DATA, BELOW_HEADER, BELOW_FIRST_ROW } stage; /* the last two while a row of units is sought */
  struct names units_row;
  double metres[2]; /* see is_at_ground */
  double *predictions;
};

/* NA is a name like any other, but no units. */
static const char *take_name(const struct reader *reader, enum column column, const char *otherwise) {
  int64_t index = reader->header.columns[column];
  const char *name = index < 0 ? "" : reader->cells.row.items[index];
  return !*name || (column >= UNITS && is_one_of(name, "NA|N/A|#N/A|NaN")) ? otherwise : name;
}

static bool take_kind(struct context *ctx, struct reader *reader, struct observation *observation) {
  struct kind kind = {NULL, take_name(reader, TYPE, NULL), take_name(reader, VARIABLE, NULL),
                      .place = reader->cells.line, .has_predictions = reader->header.prediction_count > 0};
  memcpy(kind.units, reader->header.units, sizeof kind.units);
  kind.units[OBS_VALUE] = take_name(reader, UNITS, kind.units[OBS_VALUE]);
  kind.units[OBS_LEVEL] = take_name(reader, LEVEL_UNITS, kind.units[OBS_LEVEL]);
  kind.at_surface = is_at_ground(reader->source, observation->numbers, reader->metres);
  return find_kind(ctx, reader->table, &kind, &observation->kind);
}

/* A row with more fields or fewer may have its columns shifted. */
static bool check_field_count(struct context *ctx, const struct reader *reader) {
  int64_t count = reader->cells.row.count, expected = reader->header.titles.count;
  while (count > expected && !*reader->cells.row.items[count - 1]) count--;
  return count == expected ||
         fail(ctx, "the row has %lld fields, but the header on line %lld has %lld%s", (long long)count,
              (long long)reader->header_line, (long long)expected,
              count > expected && reader->cells.delimiter == ',' ? "; a field with a comma in it needs quotes" : "");
}

static bool take_observation(struct context *ctx, struct reader *reader) {
  const struct header *header = &reader->header;
  struct observation observation = {.place = reader->cells.line};
  double qc;
  if (!check_field_count(ctx, reader)) return false;
  if (!take_time(ctx, &reader->cells, reader->table->checks_times, &observation.numbers[OBS_TIME])) return false;
  for (int q = 0; q < OBS_TIME; q++)
    if (!take_number(ctx, &reader->cells, header->columns[q], &observation.numbers[q])) return false;
  for (int64_t m = 0; m < header->prediction_count; m++)
    if (!take_number(ctx, &reader->cells, header->predictions[m], &reader->predictions[m])) return false;
  if (!take_number(ctx, &reader->cells, header->columns[QC], &qc)) return false;
  if (!isnan(qc) && !passes_qc(qc, reader->max_qc)) observation.flag = FLAG_QC;
  return take_kind(ctx, reader, &observation) && add_observation(ctx, reader->table, &observation, reader->predictions);
}

static bool is_all_numbers(struct names row) {
  int numbers = 0;
  double number;
  for (int64_t c = 0; c < row.count; c++)
    numbers += parse_number(row.items[c], strchr(row.items[c], ',') ? ',' : '.', &number);
  return numbers >= 4 && row.items[0][0] != '#';
}

static struct names copy_row(struct context *ctx, struct names row) {
  struct names copy = {0};
  for (int64_t c = 0; c < row.count; c++) add_name(ctx, &copy, format(ctx, "%s", row.items[c]));
  return copy;
}

static bool repeats(struct names row, struct names earlier) {
  for (int64_t c = 0; c < earlier.count; c++)
    if (c == row.count || !same_text(row.items[c], earlier.items[c])) return false;
  return earlier.count > 0;
}

/* Blanks also split a title from its units, as in "pressure (hPa)", and from a '#' before the first. */
static struct names joined_titles(struct context *ctx, struct names row) {
  struct names titles = {0};
  bool is_open = false;
  for (int64_t c = 0; c < row.count; c++) {
    const char *word = row.items[c];
    const char **last = titles.count ? &titles.items[titles.count - 1] : NULL;
    if (last && (is_open || *word == '(' || *word == '[' || same_text(*last, "#")))
      *last = format(ctx, "%s %s", *last, word);
    else
      add_name(ctx, &titles, word);
    is_open = (is_open || strpbrk(word, "([")) && !strpbrk(word, ")]");
  }
  return titles;
}

static bool consider_header(struct context *ctx, struct reader *reader) {
  struct names titles = reader->cells.row;
  if (reader->cells.delimiter == ' ' && titles.count <= MAX_JOINED_TITLES) titles = joined_titles(ctx, titles);
  int likeness = header_likeness(ctx, reader->table, titles);
  if (!reader->numbers_above && is_all_numbers(reader->cells.row)) reader->numbers_above = reader->cells.line;
  if (likeness <= reader->likeness) return true;
  reader->likeness = likeness;
  reader->header_line = reader->cells.line;
  reader->candidate = copy_row(ctx, titles);
  reader->header_row = copy_row(ctx, reader->cells.row);
  if (likeness < 3) return true;
  if (reader->numbers_above)
    return fail(ctx, "this header comes after a row of numbers, on line %lld", (long long)reader->numbers_above);
  if (!read_header(ctx, reader->table, reader->candidate, reader->source, &reader->header)) return false;
  reader->predictions = allocate(ctx, reader->header.prediction_count, sizeof *reader->predictions);
  return true;
}

/* A first column of text, such as a station's name, may itself begin with '#'. */
static bool is_comment(const struct reader *reader, int64_t filled) {
  struct names row = reader->cells.row;
  if (row.items[0][0] != '#') return false;
  if (reader->cells.delimiter == ' ') return !row.items[0][1] || filled != reader->header.titles.count;
  return !is_all_numbers((struct names){row.count - 1, row.items + 1}) && filled < reader->header.titles.count &&
         (row.items[0][1] == ' ' || filled == 1);
}

static bool consider_units(struct context *ctx, struct reader *reader, int64_t filled) {
  struct names row = reader->cells.row;
  bool starts_with_mark = reader->cells.delimiter == ' ' && same_text(row.items[0], "#") && row.count > 1;
  struct names units =
      starts_with_mark && row.count > reader->header.titles.count ? (struct names){row.count - 1, row.items + 1} : row;
  bool may_be_units = !starts_with_mark || units.count == reader->header.titles.count;
  if (may_be_units && is_row_of_units(ctx, &reader->header, units)) {
    reader->stage = BELOW_FIRST_ROW;
    reader->units_row = copy_row(ctx, row);
    return take_row_of_units(ctx, units, &reader->header);
  }
  if (!is_comment(reader, filled)) reader->stage = BELOW_FIRST_ROW;
  return true;
}

static bool take_row(struct context *ctx, struct reader *reader) {
  struct names row = reader->cells.row;
  int64_t filled = 0;
  for (int64_t c = 0; c < row.count; c++) filled += *row.items[c] != '\0';
  if (!filled) return true;
  if (reader->likeness < 3) return consider_header(ctx, reader);
  if (reader->stage == BELOW_HEADER) return consider_units(ctx, reader, filled);

  bool starts_another_file = repeats(row, reader->header.titles) || repeats(row, reader->header_row);
  if (starts_another_file || repeats(row, reader->units_row) || is_comment(reader, filled)) return true;
  return take_observation(ctx, reader);
}

static void stop(struct context *ctx, struct reader *reader) {
  reader->stopped = true;
  reader->failed = !fail_at(ctx, reader->source, reader->cells.line);
}

static void end_field(void *bytes, size_t length, void *data) {
  struct reader *reader = data;
  struct context *ctx = reader->ctx;
  if (reader->stopped || (!bytes && reader->cells.delimiter == ' ')) return; /* the latter is just one more blank */
  char *field = reader->text + reader->used;
  if (reader->used + length >= MAX_ROW_BYTES || reader->cells.row.count == MAX_COLUMNS) {
    record_failure(ctx, "the row is beyond the limits of %d bytes and %d fields", MAX_ROW_BYTES, MAX_COLUMNS);
    stop(ctx, reader);
    return;
  }
  if (length) memcpy(field, bytes, length);
  field[length] = '\0';
  reader->used += length + 1;
  for (const char *c = field; (c = strpbrk(c, "\r\n")); c++) reader->breaks_in_row += *c == '\n' || c[1] != '\n';
  reader->cells.row.items[reader->cells.row.count++] = trim(field);
}

static void end_row(int terminator, void *data) {
  struct reader *reader = data;
  struct context *ctx = reader->ctx;
  bool rest_of_break = terminator == '\n' && reader->after_return && reader->cells.row.count == 0;
  reader->after_return = terminator == '\r';
  if (reader->stopped || rest_of_break) return;
  if (!take_row(ctx, reader)) stop(ctx, reader);
  reader->cells.line += 1 + reader->breaks_in_row;
  reader->breaks_in_row = reader->cells.row.count = 0;
  reader->title_bytes += (int64_t)reader->used;
  reader->used = 0;
  if (reader->likeness < 3 && (reader->cells.line > MAX_TITLE_LINES || reader->title_bytes > MAX_TITLE_BYTES))
    reader->stopped = true;
}

static void *grow_field(void *field, size_t size) { return size > MAX_FIELD_BYTES ? NULL : realloc(field, size); }

static int is_blank(unsigned char c) { return c == ' '; }

static int is_never_blank(unsigned char c) { return c == '\0'; }

static void fail_to_parse(struct context *ctx, struct reader *reader) {
  if (reader->stopped) return;
  if (csv_error(reader->parser) == CSV_EPARSE)
    record_failure(ctx,
                   "a quote is out of place or never closed; a field with quotes in it needs quotes around it, and "
                   "its own doubled");
  else
    record_failure(ctx, "a field is longer than the limit of %d bytes; is a quote never closed?", MAX_FIELD_BYTES);
  stop(ctx, reader);
}

static void free_parser(void *parser) { csv_free(parser); }

/* Reads `bytes` from where the file stands; or a byte at a time, up to the end of the header or the row below it. A
 * title may have stray quotes, but in the data one would swallow the rows after it. */
static void parse(struct context *ctx, FILE *file, int64_t bytes, struct reader *reader) {
  bool seeks_header = reader->likeness < 3;
  bool is_bytewise = seeks_header || reader->stage == BELOW_HEADER;
  bool has_blanks = reader->cells.delimiter == ' ';
  char block[1 << 16];
  csv_free(reader->parser);
  csv_init(reader->parser,
           CSV_REPALL_NL | (has_blanks ? CSV_EMPTY_IS_NULL : 0) | (seeks_header ? 0 : CSV_STRICT | CSV_STRICT_FINI));
  csv_set_delim(reader->parser, reader->cells.delimiter);
  csv_set_space_func(reader->parser, has_blanks ? is_never_blank : is_blank);
  csv_set_realloc_func(reader->parser, grow_field);
  reader->after_return = false;
  for (size_t length;
       !reader->stopped && (length = fread(block, 1, smaller(bytes, is_bytewise ? 1 : sizeof block), file)) > 0;
       bytes -= (int64_t)length) {
    size_t text = strnlen(block, length);
    for (size_t i = 0; has_blanks && i < text; i++)
      if (block[i] == '\t') block[i] = ' ';
    if (csv_parse(reader->parser, block, text, end_field, end_row, reader) < text) fail_to_parse(ctx, reader);
    if ((seeks_header && reader->likeness == 3) || reader->stage == BELOW_FIRST_ROW) return;
    if (text == length || reader->stopped) continue;
    record_failure(ctx, "there is a NUL byte, so this is not UTF-8 text; save the file as CSV in UTF-8");
    stop(ctx, reader);
  }
  if (!reader->stopped && csv_fini(reader->parser, end_field, end_row, reader) != 0) fail_to_parse(ctx, reader);
}

/* Passes the LF of a CR and an LF. */
static void finish_line(FILE *file, const struct reader *reader) {
  int next = getc(file);
  if (next != '\n' || !reader->after_return) ungetc(next, file);
}

/* Tries each delimiter. Leaves the file after the header. */
static bool find_header(struct context *ctx, FILE *file, struct reader *reader) {
  const struct reader blank = *reader;
  struct reader best = {0};
  const char *obstacle = NULL;
  char start[3];
  for (const char *delimiter = ",;\t "; *delimiter; delimiter++) {
    *reader = blank;
    reader->cells.delimiter = *delimiter;
    rewind(file);
    if (fread(start, 1, 3, file) != 3 || memcmp(start, "\xEF\xBB\xBF", 3) != 0) rewind(file);
    parse(ctx, file, INT64_MAX, reader);
    if (reader->likeness == 3) {
      finish_line(file, reader);
      return !reader->failed;
    }
    if (reader->failed && !obstacle) obstacle = format(ctx, "%s", ctx->message);
    if (reader->likeness > best.likeness) best = *reader;
  }
  if (best.likeness > blank.table->has_errors &&
      !read_header(ctx, blank.table, best.candidate, blank.source, &best.header))
    return fail_at(ctx, blank.source, best.header_line);
  if (obstacle) return fail(ctx, "%s", obstacle);
  return fail(ctx,
              "%s: found no header with longitude and latitude (or x and y), value and error, separated by commas, "
              "semicolons, tabs or blanks; Observations/Columns can name the columns",
              blank.source->path);
}

/* Every rank looks at the row below the header. Leaves the file before the data. */
static bool find_units(struct context *ctx, FILE *file, struct reader *reader) {
  int64_t offset = ftello(file);
  int64_t line = reader->cells.line;
  reader->stage = BELOW_HEADER;
  parse(ctx, file, INT64_MAX, reader);
  reader->stage = AMONG_DATA;
  if (reader->failed) return false;

  if (reader->units_row.count) {
    finish_line(file, reader);
  } else {
    fseeko(file, offset, SEEK_SET);
    reader->cells.line = line;
  }
  find_metres(ctx, reader->header.units, reader->metres);
  return true;
}

static bool read_share(struct context *ctx, FILE *file, struct lines share, struct reader *reader) {
  restart_source(reader->table);
  reader->cells.line = share.first;
  fseeko(file, share.begin, SEEK_SET);
  parse(ctx, file, share.end - share.begin, reader);
  join_spellings(ctx, &reader->cells.spellings);
  return check_marks(ctx, reader->source, &reader->cells, !reader->failed);
}

/* The rows were read with the day first wherever that could be. */
static bool settle_dates(struct context *ctx, FILE *file, struct lines share, struct reader *reader) {
  struct table *table = reader->table;
  reader->cells.order = order_of_dates(&reader->cells.spellings);
  if (reader->cells.order != EITHER_ORDER)
    return reader->cells.order != MONTH_FIRST || read_share(ctx, file, share, reader);
  for (int64_t i = table->first_observation; i < table->count; i++) table->observations[i].numbers[OBS_TIME] = NAN;
  if (!table->checks_times) return true;
  const struct evidence *evidence = &reader->cells.spellings.orders[EITHER_ORDER];
  record_failure(ctx, "'%s' could have the day or the month first; set Observations/Date Order", evidence->example);
  return fail_at(ctx, reader->source, evidence->line);
}

bool read_csv(struct context *ctx, FILE *file, bool by_rows, struct table *table) {
  const struct observations_config *config = &table->config->observations;
  struct reader reader = {ctx, table, begin_source(ctx, table, CSV, by_rows ? "row" : "line"),
                          allocate(ctx, 1, sizeof *reader.parser)};
  close_later(ctx, free_parser, reader.parser);
  reader.cells =
      (struct cells){&reader.header, {0, allocate(ctx, MAX_COLUMNS, sizeof(const char *))}, .line = !by_rows};
  reader.cells.mark = config->decimal_mark;
  reader.cells.order = config->date_order == DAY_BEFORE_MONTH   ? DAY_FIRST
                       : config->date_order == MONTH_BEFORE_DAY ? MONTH_FIRST
                                                                : EITHER_ORDER;
  reader.max_qc = max_qc_of(table, 0);
  reader.text = allocate(ctx, MAX_ROW_BYTES, 1);
  if (!find_header(ctx, file, &reader) || !find_units(ctx, file, &reader)) return false;
  struct lines share = share_lines(ctx, file, ftello(file), reader.cells.line, true);
  bool ok = read_share(ctx, file, share, &reader) && settle_dates(ctx, file, share, &reader);
  csv_free(reader.parser);
  release(reader.text), release(reader.cells.row.items);
  return end_source(ctx, table, ok);
}
