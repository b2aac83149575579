/* Spells the cells of a table in memory. Most numbers are never spelled, but a type or a date may be given as one. */
#include "observations/tabular/given_cells.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "observations/spellings.h"
#include "support/calendar.h"

struct spelled_column {
  const char **texts; /* of a column of texts: each one that has been met, trimmed */
  double number;      /* of another: the last one that was spelled, which the next row often has too */
  char text[NUMBER_BYTES];
};

struct given_cells new_given_cells(struct context *ctx, const struct given_table *table) {
  struct given_cells cells = {table, 0, allocate(ctx, table->column_count, sizeof *cells.spelled)};
  for (int64_t c = 0; c < table->column_count; c++) cells.spelled[c].number = NAN;
  return cells;
}

static const char *text_with_code(struct context *ctx, const struct given_column *column, int32_t code,
                                  struct spelled_column *spelled) {
  if (code < 0) return "";
  if (!spelled->texts) spelled->texts = allocate(ctx, column->text_count, sizeof *spelled->texts);
  if (!spelled->texts[code]) spelled->texts[code] = trim(format(ctx, "%s", column->texts[code]));
  return spelled->texts[code];
}

/* A midnight becomes the date alone, since another column may hold the time of day. */
static void spell_time(struct context *ctx, double time, char text[NUMBER_BYTES]) {
  const char *whole = time_text(ctx, time);
  const char *midnight = strstr(whole, "T00:00:00Z");
  snprintf(text, NUMBER_BYTES, "%.*s", midnight ? (int)(midnight - whole) : NUMBER_BYTES, whole);
  release((char *)whole);
}

const char *given_text(struct context *ctx, const struct given_cells *cells, int64_t column) {
  const struct given_column *given = &cells->table->columns[column];
  struct spelled_column *spelled = &cells->spelled[column];
  if (given->content == GIVEN_TEXTS) return text_with_code(ctx, given, given->codes[cells->row], spelled);

  double number = given->numbers[cells->row];
  if (isnan(number)) return "";
  if (number == spelled->number) return spelled->text;

  spelled->number = number;
  if (given->content == GIVEN_TIMES)
    spell_time(ctx, number, spelled->text);
  else
    spell_number(number, spelled->text);
  return spelled->text;
}
