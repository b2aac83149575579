/* Every rank reads the top of a CSV file, and then its own share of the rows. */
#include "observations/tabular/csv_file.h"

#include "observations/sources.h"
#include "observations/tabular/layout.h"
#include "observations/tabular/records.h"

struct share {
  const struct csv_layout *layout;
  struct rows *rows;
  struct lines lines;
};

/* A row with more fields or fewer may have its columns shifted. */
static bool check_field_count(struct context *ctx, const struct csv_layout *layout, struct names row) {
  int64_t count = count_fields(layout, row);
  int64_t expected = layout->header.titles.count;
  if (count == expected) return true;

  bool may_lack_quotes = count > expected && layout->delimiter == ',';
  return fail(ctx, "the row has %lld fields, but the header on line %lld has %lld%s", (long long)count,
              (long long)layout->from_header.first, (long long)expected,
              may_lack_quotes ? "; a field with a comma in it needs quotes" : "");
}

static bool take_row(struct context *ctx, struct record_reader *reader, const struct share *share) {
  struct names row = share->rows->fields;
  if (role_of_row(share->layout, row) != DATA_ROW) return true;

  reader->cells.fields = row;
  reader->cells.line = share->rows->line;
  return check_field_count(ctx, share->layout, row) && take_record(ctx, reader);
}

static bool read_share(struct context *ctx, struct record_reader *reader, void *argument) {
  const struct share *share = argument;
  seek_rows(share->rows, share->lines, share->layout->delimiter);
  for (bool found = true; found;)
    if (!next_row(ctx, share->rows, &found) || !take_row(ctx, reader, share))
      return fail_at(ctx, reader->source, share->rows->line);
  return true;
}

bool read_csv(struct context *ctx, FILE *file, struct table *table) {
  struct source *source = begin_source(ctx, table, CSV, "line");
  struct csv_layout *layout = allocate(ctx, 1, sizeof *layout);
  struct rows rows = open_rows(ctx, file);
  if (!find_layout(ctx, &rows, table, source, layout)) return false;

  struct share share = {layout, &rows, share_lines(ctx, file, layout->data.begin, layout->data.first, true)};
  struct record_reader reader = new_record_reader(ctx, table, &layout->header, layout->delimiter);
  bool ok = read_records(ctx, &reader, read_share, &share);
  close_rows(&rows);

  layout->decimal_mark = settled_mark(&reader) ? settled_mark(&reader) : usual_mark(layout->delimiter);
  source->layout = layout;
  return ok;
}
