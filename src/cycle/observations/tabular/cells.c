/* Reads the numbers and the time of a row, and notes how they are spelled. */
#include "observations/tabular/cells.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "observations/spellings.h"
#include "support/calendar.h"

#define NAMES_OF_UTC "UTC|GMT|Z"

/* ---- Numbers ---- */

/* The first point or comma in a text, or 0. */
static char mark_in(const char *text) {
  while (*text && *text != '.' && *text != ',') text++;
  return *text;
}

bool take_number(struct context *ctx, struct cells *cells, int64_t column, double *number) {
  *number = NAN;
  if (column < 0) return true;
  const double *given = given_number(cells, column, GIVEN_NUMBERS);
  if (given) {
    *number = *given;
    return true;
  }

  const char *text = cell_text(ctx, cells, column);
  char mark = cells->mark ? cells->mark : mark_in(text);
  if (mark && !cells->mark) note_mark(&cells->evidence, mark, cells->line, text);
  if (parse_decimal(text, mark ? mark : '.', number)) return true;

  *number = NAN;
  return is_absent(text) ||
         fail(ctx, "'%s' in the column %s is not a number", text, cells->header->titles.items[column]);
}

double plain_number(const char *text, char mark, char delimiter) {
  char assumed = mark;
  if (!mark) assumed = strchr(text, ',') ? ',' : '.';
  double number;
  if (!parse_decimal(text, assumed, &number)) return is_absent(text) ? NAN : INFINITY;

  bool is_doubtful = !mark && assumed != usual_mark(delimiter) && could_group_thousands(text);
  return is_doubtful ? INFINITY : number;
}

/* ---- Times ---- */

static double take_count(struct context *ctx, const struct cells *cells, int64_t column) {
  const double *given = given_number(cells, column, GIVEN_NUMBERS);
  return given ? *given : plain_number(cell_text(ctx, cells, column), cells->mark, cells->delimiter);
}

static bool take_time_from_parts(struct context *ctx, const struct cells *cells, bool needed, double *time) {
  enum { MINUTE = 60 };
  static const double least[DATE_PARTS] = {1000, 1, 1, 0, 0, 0};
  static const double greatest[DATE_PARTS] = {9999, 12, 31, 24, 60, 61};
  double parts[DATE_PARTS] = {0};
  for (int p = 0; p < cells->header->date_part_count; p++) {
    int64_t column = cells->header->year_column + p;
    parts[p] = take_count(ctx, cells, column);
    if (isnan(parts[p])) return true;
    if (parts[p] < least[p] || parts[p] > greatest[p])
      return !needed || fail(ctx, "'%s' in the column %s must be from %g to %g", cell_text(ctx, cells, column),
                             cells->header->titles.items[column], least[p], greatest[p]);
  }

  double seconds = parts[HOUR_PART] * HOUR + parts[MINUTE_PART] * MINUTE + parts[SECOND_PART];
  *time = time_of_date(parts[YEAR_PART], parts[MONTH_PART], parts[DAY_PART], seconds);
  return true;
}

/* A time in units such as "hours since 2024-03-01". */
static bool take_counted_time(struct context *ctx, const struct cells *cells, bool needed, double *time) {
  int64_t column = cells->header->columns[OBS_TIME];
  const char *units = cells->header->units[OBS_TIME];
  double count = column < 0 ? NAN : take_count(ctx, cells, column);
  *time = decode_time(count, units, NULL);
  if (!needed || !isnan(*time)) return true;

  const char *text = column < 0 ? "" : cell_text(ctx, cells, column);
  return (column >= 0 && is_absent(text)) || fail(ctx, "'%s' is not a number of %s", text, units);
}

/* Such as 6, 0630, 063000, 6:30 and 06:30:00, or nothing. */
static bool is_time_of_day(const char *text) {
  return strlen(text) <= strlen("hhmm") || strspn(text, DIGITS) == strlen("hhmmss") || text[1] == ':' || text[2] == ':';
}

/* The date and the time of day in one text, which may lie in `joined`; or NULL if either is missing. */
static const char *spelled_time(struct context *ctx, const struct cells *cells, char joined[MAX_TIME_BYTES]) {
  const int64_t *columns = cells->header->columns;
  const char *time = columns[OBS_TIME] < 0 ? "" : cell_text(ctx, cells, columns[OBS_TIME]);
  if (columns[OBS_TIME] >= 0 && is_absent(time)) return NULL;
  if (columns[DATE] < 0 || !is_time_of_day(time)) return time;

  const char *date = cell_text(ctx, cells, columns[DATE]);
  if (is_absent(date)) return NULL;

  /* An odd number of digits may have lost leading zeros, and the question mark keeps it from being understood. */
  bool is_odd = !time[strspn(time, DIGITS)] && strlen(time) % 2;
  snprintf(joined, MAX_TIME_BYTES, "%s %s%s", date, is_odd ? "?" : "", time);
  return trim(joined);
}

static double parse_and_note(struct cells *cells, const char *text) {
  if (*text && same_text(text, cells->last_time_text)) return cells->last_time;

  enum date_order shown;
  double time = parse_spelled_time(text, cells->order, &shown);
  if (!isnan(time)) note_order(&cells->evidence, shown, cells->line, text);
  if (strlen(text) < MAX_TIME_BYTES) {
    memcpy(cells->last_time_text, text, strlen(text) + 1);
    cells->last_time = time;
  }
  return time;
}

static bool take_spelled_time(struct context *ctx, struct cells *cells, bool needed, double *time) {
  const struct header *header = cells->header;
  const char *zone = header->units[OBS_TIME];
  bool is_utc = !zone || is_one_of(zone, NAMES_OF_UTC);

  int64_t column = header->columns[OBS_TIME] < 0 ? header->columns[DATE] : header->columns[OBS_TIME];
  const double *given = given_number(cells, column, GIVEN_TIMES);
  if (given && is_utc) {
    *time = *given;
    return true;
  }

  char joined[MAX_TIME_BYTES];
  const char *text = spelled_time(ctx, cells, joined);
  if (text && is_utc) *time = parse_and_note(cells, text);
  if (!text || !needed || !isnan(*time)) return true;

  if (!is_utc)
    return fail(ctx, "the time is in '%s'; it must be in UTC, have its own zone, or be in 'hours since DATE'", zone);
  return fail(ctx,
              "'%s' is not a date and time such as 2024-03-01T12:00Z; a year of two digits needs "
              "Observations/Date Order, and a number needs a title such as 'time (days since 1899-12-30)'",
              text);
}

bool take_time(struct context *ctx, struct cells *cells, bool needed, double *time) {
  const struct header *header = cells->header;
  const char *units = header->units[OBS_TIME];
  *time = NAN;
  if (header->date_part_count) return take_time_from_parts(ctx, cells, needed, time);
  if (header->columns[OBS_TIME] < 0 && header->columns[DATE] < 0) return true;
  if (units && strcasestr(units, " since ")) return take_counted_time(ctx, cells, needed, time);
  return take_spelled_time(ctx, cells, needed, time);
}
