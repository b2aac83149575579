#include "support/calendar.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum calendar { MIXED, GREGORIAN, JULIAN, NO_LEAP, ALL_LEAP, DAYS_360, CALENDARS };
enum { DAY = 86400, MOST_YEARS = 1000000, REFORM = 15821015 };

/* By the names of CF and of FMS. */
static const char *const calendar_names[CALENDARS] = {"standard|gregorian",
                                                      "proleptic_gregorian",
                                                      "julian",
                                                      "noleap|no_leap|365_day|365_days",
                                                      "all_leap|366_day|366_days",
                                                      "360_day|360_days|thirty_day_months"};

struct date {
  int64_t year, month, day;
  double seconds;
};

static int64_t multiples_below(int64_t year, int64_t step) { return (int64_t)ceil((double)year / (double)step); }

/* The Julian days are numbered as the Gregorian ones, from 0000-01-01 of the latter. */
static int64_t days_before(enum calendar calendar, int64_t year) {
  int64_t julian = 365 * year + multiples_below(year, 4);
  if (calendar == JULIAN) return julian - 2;
  if (calendar == GREGORIAN) return julian - multiples_below(year, 100) + multiples_below(year, 400);
  return year * (calendar == NO_LEAP ? 365 : calendar == ALL_LEAP ? 366 : 360);
}

static int64_t day_number(enum calendar calendar, struct date date) {
  int64_t before = (367 * date.month - 362) / 12; /* the days of earlier months, if February had 30 */
  if (calendar == MIXED) calendar = date.year * 10000 + date.month * 100 + date.day < REFORM ? JULIAN : GREGORIAN;
  int64_t start = days_before(calendar, date.year), leap = days_before(calendar, date.year + 1) - start - 365;
  return start + date.day - 1 + (calendar == DAYS_360 ? 30 * (date.month - 1) : before + (date.month > 2) * (leap - 2));
}

static struct date date_of(enum calendar calendar, int64_t day, double seconds) {
  double days = floor(seconds / DAY);
  day += (int64_t)days;
  if (calendar == MIXED) calendar = day < day_number(GREGORIAN, (struct date){1582, 10, 15, 0}) ? JULIAN : GREGORIAN;
  struct date date = {
      (int64_t)((double)day * 400 / (double)(days_before(calendar, 400) - days_before(calendar, 0))) + 2, 1, 1,
      seconds - days * DAY};
  while (day_number(calendar, date) > day) date.year--;
  for (date.month = 12; date.month > 1 && day_number(calendar, date) > day;) date.month--;
  date.day += day - day_number(calendar, date);
  return date;
}

static int64_t epoch(void) { return days_before(GREGORIAN, 1970); }

static double time_of(struct date date) { return (double)(day_number(GREGORIAN, date) - epoch()) * DAY + date.seconds; }

static bool is_date(struct date date) {
  int64_t month = date.month;
  return month >= 1 && month <= 12 && date.day >= 1 &&
         date.day <= (month == 2 || month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31);
}

double time_of_date(double year, double month, double day, double seconds) {
  if (!(fabs(year) + fabs(month) + fabs(day) < MOST_YEARS)) return NAN;
  struct date date = {(int64_t)year, (int64_t)month, (int64_t)day, seconds};
  return is_date(date) ? time_of(date) : NAN;
}

/* Up to `most` digits; -1 if there is none. */
static int64_t take_digits(const char **text, int most) {
  int64_t number = isdigit((unsigned char)**text) ? 0 : -1;
  for (; most > 0 && isdigit((unsigned char)**text); most--) number = 10 * number + *(*text)++ - '0';
  return number;
}

static bool take(const char **text, const char *any_of) { return **text && strchr(any_of, **text) && ++*text; }

/* "12", "12:30", "1230", "12:30:15.5"; NaN if it is out of range. */
static double take_clock(const char **text) {
  double seconds = 0;
  for (int unit = 3600; unit >= 1 && isdigit((unsigned char)**text); unit /= 60) {
    int64_t number = take_digits(text, 2);
    seconds += number > (unit == 3600 ? 24 : 60) ? NAN : (double)(number * unit);
    if (unit > 1 && isdigit((unsigned char)(*text)[**text == ':'])) take(text, ":");
    if (unit > 1 || !take(text, ".,")) continue;
    for (int place = -1; isdigit((unsigned char)**text); place--)
      seconds += (double)take_digits(text, 1) * pow(10, place);
  }
  return seconds;
}

static bool parse_date(const char *text, struct date *date) {
  size_t digits = strspn(text, "0123456789");
  bool compact = digits >= 8;
  date->year = take_digits(&text, compact ? 4 : 6);
  date->month = compact || take(&text, "-/") ? take_digits(&text, 2) : -1;
  date->day = compact || take(&text, "-/") ? take_digits(&text, 2) : -1;
  if (!compact && isdigit((unsigned char)*text)) return false;
  take(&text, "Tt_");
  text += strspn(text, " ");
  date->seconds = take_clock(&text);
  text += strspn(text, " ");
  if (is_one_of(text, "Z|UTC|GMT")) text += strlen(text);
  double sign = *text == '-' ? -1 : 1;
  if (take(&text, "+-")) date->seconds -= isdigit((unsigned char)*text) ? sign * take_clock(&text) : NAN;
  return digits && !*text && is_date(*date) && !isnan(date->seconds);
}

double parse_time(const char *text) {
  struct date date;
  return strspn(text, "0123456789") >= 4 && parse_date(text, &date) ? time_of(date) : NAN;
}

/* CDI, which writes the files of ICON and CDO, can store the date's digits with a fraction of the day. */
static bool is_absolute(const char *units) { return is_one_of(units, "day as %Y%m%d.%f"); }

static double decode_absolute_time(double value) {
  double digits = floor(value);
  return time_of_date(floor(digits / 10000), fmod(floor(digits / 100), 100), fmod(digits, 100),
                      round((value - digits) * DAY));
}

bool are_date_units(const char *units) { return units && (strcasestr(units, " since ") || is_absolute(units)); }

double decode_time(double value, const char *units, const char *calendar_name) {
  static const struct {
    const char *names;
    double seconds;
  } steps[] = {{"days|day|d", DAY},
               {"hours|hour|hrs|hr|h", 3600},
               {"minutes|minute|mins|min", 60},
               {"seconds|second|secs|sec|s", 1},
               {"milliseconds|ms", 1e-3},
               {"microseconds|us", 1e-6},
               {"nanoseconds|ns", 1e-9}};
  if (is_absolute(units)) return decode_absolute_time(value);

  const char *since = units ? strcasestr(units, " since ") : NULL;
  char step[16] = "";
  struct date origin;
  if (!since || since - units >= LENGTH(step) || !parse_date(since + 7 + strspn(since + 7, " "), &origin)) return NAN;
  memcpy(step, units, since - units);
  int calendar = 0, s = 0;
  while (calendar_name && calendar < CALENDARS && !is_one_of(calendar_name, calendar_names[calendar])) calendar++;
  while (s < LENGTH(steps) && !is_one_of(step, steps[s].names)) s++;
  if (calendar == CALENDARS || s == LENGTH(steps) || !(fabs(value * steps[s].seconds) < 366.0 * DAY * MOST_YEARS))
    return NAN;
  return time_of(date_of(calendar, day_number(calendar, origin), origin.seconds + value * steps[s].seconds));
}

const char *time_text(struct context *ctx, double time) {
  if (!(fabs(time) < 2 * 366.0 * DAY * MOST_YEARS)) return format(ctx, "%g", time);
  struct date date = date_of(GREGORIAN, epoch(), round(time));
  int seconds = (int)date.seconds;
  return format(ctx, "%04lld-%02d-%02dT%02d:%02d:%02dZ", (long long)date.year, (int)date.month, (int)date.day,
                seconds / 3600, seconds / 60 % 60, seconds % 60);
}
