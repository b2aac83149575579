#include "observations/csv_values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/calendar.h"
#include "support/ranks.h"

static void note(struct evidence *evidence, int64_t line, const char *text) {
  if (evidence->line) return;
  evidence->line = line;
  snprintf(evidence->example, sizeof evidence->example, "%.*s", LENGTH(evidence->example) - 1, text);
}

/* Such as 1,234 and 12.500, but not 0.125 or 1234,567. */
static bool could_group_thousands(const char *text) {
  text += *text == '-' || *text == '+';
  size_t before = strspn(text, "0123456789");
  return before >= 1 && before <= 3 && *text != '0' && (text[before] == '.' || text[before] == ',') &&
         strspn(text + before + 1, "0123456789") == 3 && !text[before + 4];
}

bool take_number(struct context *ctx, struct cells *cells, int64_t column, double *number) {
  *number = NAN;
  if (column < 0) return true;
  const char *text = cells->row.items[column], *mark = text;
  while (*mark && *mark != '.' && *mark != ',') mark++;
  if (*mark && !cells->mark && !cells->spellings.certain_marks[*mark == ','].line) {
    note(&cells->spellings.marks[*mark == ','], cells->line, text);
    if (!could_group_thousands(text)) note(&cells->spellings.certain_marks[*mark == ','], cells->line, text);
  }
  if (parse_number(text, cells->mark ? cells->mark : *mark == ',' ? ',' : '.', number)) return true;
  *number = NAN;
  return is_absent(text) ||
         fail(ctx, "'%s' in the column %s is not a number", text, cells->header->titles.items[column]);
}

/* A count of hours, say. It is infinite if it is not plainly a number. */
static double take_count(const struct cells *cells, int64_t column) {
  if (column < 0) return NAN;
  const char *text = cells->row.items[column];
  char mark = cells->mark ? cells->mark : strchr(text, ',') ? ',' : '.';
  double number;
  if (!parse_number(text, mark, &number)) return is_absent(text) ? NAN : INFINITY;
  return !cells->mark && (mark == ',') != (cells->delimiter == ';') && could_group_thousands(text) ? INFINITY : number;
}

static bool take_time_from_parts(struct context *ctx, const struct cells *cells, bool needed, double *time) {
  static const double least[DATE_PARTS] = {1000, 1, 1, 0, 0, 0};
  static const double greatest[DATE_PARTS] = {9999, 12, 31, 24, 60, 61};
  double parts[DATE_PARTS] = {0};
  for (int p = 0; p < cells->header->date_part_count; p++) {
    int64_t column = cells->header->year_column + p;
    parts[p] = take_count(cells, column);
    if (isnan(parts[p])) return true;
    if (parts[p] < least[p] || parts[p] > greatest[p])
      return !needed || fail(ctx, "'%s' in the column %s must be from %g to %g", cells->row.items[column],
                             cells->header->titles.items[column], least[p], greatest[p]);
  }
  *time = time_of_date(parts[0], parts[1], parts[2], parts[3] * HOUR + parts[4] * 60 + parts[5]);
  return true;
}

bool take_time(struct context *ctx, struct cells *cells, bool needed, double *time) {
  const struct header *header = cells->header;
  int64_t column = header->columns[OBS_TIME], date = header->columns[DATE];
  const char *units = header->units[OBS_TIME], *text = column < 0 ? "" : cells->row.items[column];
  *time = NAN;
  if (header->date_part_count) return take_time_from_parts(ctx, cells, needed, time);
  if ((column < 0 && date < 0) || (column >= 0 && is_absent(text))) return true;
  if (units && strcasestr(units, " since ")) {
    *time = decode_time(take_count(cells, column), units, NULL);
    return !needed || !isnan(*time) || fail(ctx, "'%s' is not a number of %s", text, units);
  }
  char joined[128];
  enum date_order shown = NO_ORDER;
  if (date >= 0 && (strlen(text) <= 4 || strspn(text, "0123456789") == 6 || text[1] == ':' || text[2] == ':')) {
    if (is_absent(cells->row.items[date])) return true;
    bool odd = strspn(text, "0123456789") == strlen(text) && strlen(text) % 2; /* it may have lost leading zeros */
    snprintf(joined, sizeof joined, "%s %s%s", cells->row.items[date], odd ? "?" : "", text);
    text = trim(joined);
  }
  if (!units || is_one_of(units, "UTC|GMT|Z")) *time = parse_spelled_time(text, cells->order, &shown);
  if (!isnan(*time) && shown != NO_ORDER) note(&cells->spellings.orders[shown], cells->line, text);
  if (!needed || !isnan(*time)) return true;
  return units && !is_one_of(units, "UTC|GMT|Z")
             ? fail(ctx, "the time is in '%s'; it must be in UTC, have its own zone, or be in 'hours since DATE'",
                    units)
             : fail(ctx,
                    "'%s' is not a date and time such as 2024-03-01T12:00Z; a year of two digits needs "
                    "Observations/Date Order, and a number needs a title such as 'time (days since 1899-12-30)'",
                    text);
}

void join_spellings(struct context *ctx, struct spellings *spellings) {
  enum { COUNT = sizeof *spellings / sizeof(struct evidence) };
  int64_t *starts;
  struct evidence *all = gather_on_all(ctx, spellings, sizeof *spellings, &starts), first[COUNT] = {0};
  for (int64_t e = 0; e < (int64_t)COUNT * ctx->ranks; e++)
    if (!first[e % COUNT].line) first[e % COUNT] = all[e];
  memcpy(spellings, first, sizeof first);
  release(all), release(starts);
}

bool check_marks(struct context *ctx, const struct source *source, const struct cells *cells, bool ok) {
  const struct evidence *marks = cells->spellings.marks, *later = &marks[marks[1].line >= marks[0].line],
                        *earlier = &marks[later == marks];
  if (earlier->line && (ok || later->line <= ctx->message_place)) {
    record_failure(
        ctx,
        "'%s' and '%s' on line %lld have different decimal marks; save the numbers with one mark and without "
        "thousands separators",
        later->example, earlier->example, (long long)earlier->line);
    ok = fail_at(ctx, source, later->line);
  }
  if (!agree(ctx, ok)) return false;
  int unusual = cells->delimiter != ';'; /* a decimal comma goes with semicolons, and a point with other delimiters */
  if (!marks[unusual].line || cells->spellings.certain_marks[unusual].line) return true;
  record_failure(ctx,
                 "'%s' could have a decimal mark or a thousands separator; set Observations/Decimal Mark, or save the "
                 "numbers without separators",
                 marks[unusual].example);
  return fail_at(ctx, source, marks[unusual].line);
}

enum date_order order_of_dates(const struct spellings *spellings) {
  const struct evidence *orders = spellings->orders;
  if (!orders[EITHER_ORDER].line) return NO_ORDER;
  return !orders[DAY_FIRST].line == !orders[MONTH_FIRST].line ? EITHER_ORDER
         : orders[DAY_FIRST].line                             ? DAY_FIRST
                                                              : MONTH_FIRST;
}
