#include "observations/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/calendar.h"

struct part {
  int value, digits; /* no digits for a month's name */
  char separator;    /* after it */
};

static bool take_part(const char **text, struct part *part) {
  static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                       "july",    "august",   "september", "october", "november", "december"};
  int length = 0;
  *part = (struct part){0, (int)strspn(*text, "0123456789"), 0};
  while (!part->digits && isalpha((unsigned char)(*text)[length])) length++;
  for (int m = 0; m < LENGTH(months) && length >= 3; m++)
    if (strncasecmp(*text, months[m], length) == 0) part->value = m + 1;
  if (part->digits > 4 || !(part->digits || part->value)) return false;
  if (part->digits) part->value = (int)strtol(*text, NULL, 10);
  part->separator = *(*text += part->digits + length);
  *text += strspn(*text, "/.-, ");
  return true;
}

/* What follows the date is ISO's time of day, or has AM or PM. */
static double with_clock(int year, int month, int day, const char *clock) {
  char text[96];
  const char *noon = strcasestr(clock, "AM") ? strcasestr(clock, "AM") : strcasestr(clock, "PM");
  long hour = strtol(clock + strspn(clock, "Tt_"), NULL, 10);
  if (strlen(clock) > 48 || (noon && (hour < 1 || hour > 12))) return NAN;
  snprintf(text, sizeof text, "%04d-%02d-%02d%s%.*s%s", year, month, day, isdigit((unsigned char)*clock) ? " " : "",
           noon ? (int)(noon - clock) : (int)strlen(clock), clock, noon ? noon + 2 : "");
  return parse_time(trim(text)) + (noon ? 43200 * ((toupper(*noon) == 'P') - (hour == 12)) : 0);
}

double parse_spelled_time(const char *text, enum date_order order, enum date_order *shown) {
  struct part first, second, third;
  size_t digits = strspn(text, "0123456789");
  *shown = NO_ORDER;
  if (digits >= 8) return digits % 2 == 0 && strncmp(text, "18", 2) >= 0 && *text <= '2' ? parse_time(text) : NAN;
  if (!take_part(&text, &first) || !take_part(&text, &second) || !take_part(&text, &third) || !third.digits) return NAN;
  if (first.digits == 4) return with_clock(first.value, second.value, third.value, text);
  bool named = !first.digits || !second.digits;
  if (third.digits != 4 && (third.digits != 2 || (!named && order == EITHER_ORDER))) return NAN;
  int year = third.value + (third.digits == 4 ? 0 : third.value < 50 ? 2000 : 1900);
  if (named) {
    order = first.digits ? DAY_FIRST : MONTH_FIRST;
  } else if (order == EITHER_ORDER) {
    bool dotted = first.separator == '.'; /* which no country writes with the month first */
    if (first.value != second.value && !dotted)
      *shown = first.value > 12 ? DAY_FIRST : second.value > 12 ? MONTH_FIRST : EITHER_ORDER;
    order = *shown == MONTH_FIRST ? MONTH_FIRST : DAY_FIRST;
  }
  return order == DAY_FIRST ? with_clock(year, second.value, first.value, text)
                            : with_clock(year, first.value, second.value, text);
}
