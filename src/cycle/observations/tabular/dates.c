/* Reads a date in any usual order and spelling, by rewriting it in ISO 8601. */
#include "observations/tabular/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "observations/spellings.h"
#include "support/calendar.h"

enum { MONTHS = 12, YEAR_DIGITS = 4, SHORT_YEAR_DIGITS = 2, COMPACT_DATE_DIGITS = 8, MONTH_LETTERS = 3 };
enum { HOURS_TO_NOON = 12, MAX_CLOCK_BYTES = 48 };
/* A year of two digits lies in the hundred years from this one. */
enum { FIRST_SHORT_YEAR = 1950 };

/* The year, the month or the day. */
struct part {
  int value;
  int digits;     /* 0 for a month's name */
  char separator; /* after it */
};

/* The month whose English name begins with so many letters of the text, counting from 1; or 0. */
static int month_named(const char *text, int length) {
  static const char *const months[MONTHS] = {"january", "february", "march",     "april",   "may",      "june",
                                             "july",    "august",   "september", "october", "november", "december"};
  for (int m = 0; m < MONTHS && length >= MONTH_LETTERS; m++)
    if (strncasecmp(text, months[m], length) == 0) return m + 1;
  return 0;
}

static bool take_part(const char **text, struct part *part) {
  int length = (int)strspn(*text, DIGITS);
  if (length > YEAR_DIGITS) return false;

  part->digits = length;
  if (part->digits) {
    part->value = (int)strtol(*text, NULL, 10);
  } else {
    while (isalpha((unsigned char)(*text)[length])) length++;
    part->value = month_named(*text, length);
    if (!part->value) return false;
  }

  *text += length;
  part->separator = **text;
  *text += strspn(*text, "/.-, ");
  return true;
}

/* What follows the date is ISO's time of day, or has AM or PM. */
static double with_clock(int year, int month, int day, const char *clock) {
  const char *half = strcasestr(clock, "AM");
  if (!half) half = strcasestr(clock, "PM");
  long hour = strtol(clock + strspn(clock, "Tt_"), NULL, 10);
  if (strlen(clock) > MAX_CLOCK_BYTES || (half && (hour < 1 || hour > HOURS_TO_NOON))) return NAN;

  char text[2 * MAX_CLOCK_BYTES];
  const char *gap = isdigit((unsigned char)*clock) ? " " : "";
  int before_half = half ? (int)(half - clock) : (int)strlen(clock);
  const char *after_half = half ? half + strlen("AM") : "";
  snprintf(text, sizeof text, "%04d-%02d-%02d%s%.*s%s", year, month, day, gap, before_half, clock, after_half);
  double time = parse_time(trim(text));
  if (!half) return time;

  /* 12 AM is midnight, and 12 PM is noon. */
  int half_days = (toupper(*half) == 'P') - (hour == HOURS_TO_NOON);
  return time + half_days * HOURS_TO_NOON * HOUR;
}

/* Such as 2024030112. Only those from 1800 to 2999 count, since other long numbers may be seconds. */
static double parse_compact_time(const char *text, size_t digits) {
  bool is_date = digits % 2 == 0 && strncmp(text, "18", 2) >= 0 && *text <= '2';
  return is_date ? parse_time(text) : NAN;
}

/* The order that two numbers allow. No country writes dots with the month first. */
static enum date_order order_shown_by(struct part first, struct part second) {
  if (first.value == second.value || first.separator == '.') return NO_ORDER;
  if (first.value > MONTHS) return DAY_FIRST;
  return second.value > MONTHS ? MONTH_FIRST : EITHER_ORDER;
}

static int full_year(struct part year) {
  enum { CENTURY = 100 };
  if (year.digits == YEAR_DIGITS) return year.value;
  return FIRST_SHORT_YEAR + (year.value + CENTURY - FIRST_SHORT_YEAR % CENTURY) % CENTURY;
}

double parse_spelled_time(const char *text, enum date_order order, enum date_order *shown) {
  *shown = NO_ORDER;
  size_t digits = strspn(text, DIGITS);
  if (digits >= COMPACT_DATE_DIGITS) return parse_compact_time(text, digits);

  const char *clock = text;
  struct part first;
  struct part second;
  struct part third;
  if (!take_part(&clock, &first) || !take_part(&clock, &second) || !take_part(&clock, &third)) return NAN;
  if (!third.digits) return NAN;
  if (first.digits == YEAR_DIGITS) {
    /* Most times are in ISO 8601 already. After a sign, though, that would take the time of day for a zone. */
    double time = clock[-1] == '-' ? NAN : parse_time(text);
    return isnan(time) ? with_clock(first.value, second.value, third.value, clock) : time;
  }

  bool names_month = !first.digits || !second.digits;
  bool has_short_year = third.digits == SHORT_YEAR_DIGITS && (names_month || order != EITHER_ORDER);
  if (third.digits != YEAR_DIGITS && !has_short_year) return NAN;

  if (names_month) {
    order = first.digits ? DAY_FIRST : MONTH_FIRST;
  } else if (order == EITHER_ORDER) {
    *shown = order_shown_by(first, second);
    order = *shown == MONTH_FIRST ? MONTH_FIRST : DAY_FIRST;
  }
  if (order == DAY_FIRST) return with_clock(full_year(third), second.value, first.value, clock);
  return with_clock(full_year(third), first.value, second.value, clock);
}
