/* Converts between dates and days in CF's calendars, and parses dates and units of time. */
#include "support/calendar.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum calendar { MIXED, GREGORIAN, JULIAN, NO_LEAP, ALL_LEAP, DAYS_360, CALENDARS };
enum { MINUTE = 60, DAY = 86400, MOST_YEARS = 1000000 };
enum { REFORM = 15821015 }; /* The first Gregorian day of the mixed calendar, as YYYYMMDD. */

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

/* ---- Counting days ---- */

static int64_t multiples_below(int64_t year, int64_t step) { return (int64_t)ceil((double)year / (double)step); }

/* The Julian days are numbered as the Gregorian ones, from 0000-01-01 of the latter. */
static int64_t days_before(enum calendar calendar, int64_t year) {
  int64_t julian = 365 * year + multiples_below(year, 4);
  if (calendar == JULIAN) return julian - 2;
  if (calendar == GREGORIAN) return julian - multiples_below(year, 100) + multiples_below(year, 400);
  return year * (calendar == NO_LEAP ? 365 : calendar == ALL_LEAP ? 366 : 360);
}

static int64_t day_number(enum calendar calendar, struct date date) {
  if (calendar == MIXED) calendar = date.year * 10000 + date.month * 100 + date.day < REFORM ? JULIAN : GREGORIAN;
  const int64_t start = days_before(calendar, date.year);
  if (calendar == DAYS_360) return start + 30 * (date.month - 1) + date.day - 1;

  int64_t leap_days = days_before(calendar, date.year + 1) - start - 365;
  int64_t earlier_months = (367 * date.month - 362) / 12; /* This is their days if February had 30. */
  if (date.month > 2) earlier_months += leap_days - 2;
  return start + earlier_months + date.day - 1;
}

static struct date date_of(enum calendar calendar, int64_t day, double seconds) {
  double days = floor(seconds / DAY);
  day += (int64_t)days;
  if (calendar == MIXED) calendar = day < day_number(GREGORIAN, (struct date){1582, 10, 15, 0}) ? JULIAN : GREGORIAN;

  /* The search goes back from a year that is surely too late. Every calendar repeats after 400 years. */
  double days_in_400_years = (double)(days_before(calendar, 400) - days_before(calendar, 0));
  struct date date = {(int64_t)((double)day * 400 / days_in_400_years) + 2, 1, 1, seconds - days * DAY};
  while (day_number(calendar, date) > day) date.year--;

  date.month = 12;
  while (date.month > 1 && day_number(calendar, date) > day) date.month--;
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

/* ---- Parsing dates ---- */

static bool is_at_digit(const char *text) { return isdigit((unsigned char)*text); }

/* Takes up to `most` digits. Returns -1 if there is none. */
static int64_t take_digits(const char **text, int most) {
  if (!is_at_digit(*text)) return -1;
  int64_t number = 0;
  for (int d = 0; d < most && is_at_digit(*text); d++) {
    number = 10 * number + (**text - '0');
    ++*text;
  }
  return number;
}

/* Takes one character, if it is among these. */
static bool take(const char **text, const char *any_of) {
  if (!**text || !strchr(any_of, **text)) return false;
  ++*text;
  return true;
}

/* The seconds of "12", "12:30", "1230" or "12:30:15.5"; NaN if a number is out of range. */
static double take_clock(const char **text) {
  double seconds = 0;
  for (int unit = HOUR; unit >= 1 && is_at_digit(*text); unit /= 60) {
    int64_t number = take_digits(text, 2);
    seconds += number > (unit == HOUR ? 24 : 60) ? NAN : (double)(number * unit);

    if (unit > 1 && **text == ':' && is_at_digit(*text + 1)) ++*text;
    if (unit == 1 && take(text, ".,"))
      for (int place = -1; is_at_digit(*text); place--) seconds += (double)take_digits(text, 1) * pow(10, place);
  }
  return seconds;
}

/* Takes "Z", "UTC", "+2" or "-06:00", and returns its seconds east of Greenwich; NaN if they are out of range. */
static double take_zone(const char **text) {
  if (is_one_of(*text, "Z|UTC|GMT")) *text += strlen(*text);
  double sign = **text == '-' ? -1 : 1;
  if (!take(text, "+-")) return 0;
  return is_at_digit(*text) ? sign * take_clock(text) : NAN;
}

static bool parse_date(const char *text, struct date *date) {
  const size_t digits = strspn(text, "0123456789");
  const bool is_compact = digits >= strlen("YYYYMMDD");
  date->year = take_digits(&text, is_compact ? 4 : 6);
  date->month = is_compact || take(&text, "-/") ? take_digits(&text, 2) : -1;
  date->day = is_compact || take(&text, "-/") ? take_digits(&text, 2) : -1;
  if (!is_compact && is_at_digit(text)) return false;

  take(&text, "Tt_");
  text += strspn(text, " ");
  date->seconds = take_clock(&text);
  text += strspn(text, " ");
  date->seconds -= take_zone(&text);
  return digits && !*text && is_date(*date) && !isnan(date->seconds);
}

double parse_time(const char *text) {
  struct date date;
  return strspn(text, "0123456789") >= 4 && parse_date(text, &date) ? time_of(date) : NAN;
}

/* ---- Units of time ---- */

/* CDI, which writes the files of ICON and CDO, can store the date's digits with a fraction of the day. */
static bool is_absolute(const char *units) { return is_one_of(units, "day as %Y%m%d.%f"); }

static double decode_absolute_time(double value) {
  double digits = floor(value);
  return time_of_date(floor(digits / 10000), fmod(floor(digits / 100), 100), fmod(digits, 100),
                      round((value - digits) * DAY));
}

bool are_date_units(const char *units) { return units && (strcasestr(units, " since ") || is_absolute(units)); }

/* The seconds of the unit that the first `length` characters name, or NaN. */
static double seconds_of_step(const char *units, size_t length) {
  static const struct {
    const char *names;
    double seconds;
  } steps[] = {{"days|day|d", DAY},
               {"hours|hour|hrs|hr|h", HOUR},
               {"minutes|minute|mins|min", MINUTE},
               {"seconds|second|secs|sec|s", 1},
               {"milliseconds|ms", 1e-3},
               {"microseconds|us", 1e-6},
               {"nanoseconds|ns", 1e-9}};
  char step[16] = "";
  if (length >= sizeof step) return NAN;
  memcpy(step, units, length);

  for (int s = 0; s < LENGTH(steps); s++)
    if (is_one_of(step, steps[s].names)) return steps[s].seconds;
  return NAN;
}

/* CALENDARS if the name is unknown. */
static enum calendar find_calendar(const char *name) {
  enum calendar calendar = MIXED;
  while (name && calendar < CALENDARS && !is_one_of(name, calendar_names[calendar])) calendar++;
  return calendar;
}

double decode_time(double value, const char *units, const char *calendar_name) {
  if (is_absolute(units)) return decode_absolute_time(value);
  const char *since = units ? strcasestr(units, " since ") : NULL;
  if (!since) return NAN;

  const char *origin_text = since + strlen(" since ");
  struct date origin;
  if (!parse_date(origin_text + strspn(origin_text, " "), &origin)) return NAN;

  const enum calendar calendar = find_calendar(calendar_name);
  const double seconds = value * seconds_of_step(units, since - units);
  if (calendar == CALENDARS || !(fabs(seconds) < 366.0 * DAY * MOST_YEARS)) return NAN;
  return time_of(date_of(calendar, day_number(calendar, origin), origin.seconds + seconds));
}

const char *time_text(struct context *ctx, double time) {
  if (!(fabs(time) < 2 * 366.0 * DAY * MOST_YEARS)) return format(ctx, "%g", time);
  struct date date = date_of(GREGORIAN, epoch(), round(time));
  int seconds = (int)date.seconds;
  return format(ctx, "%04lld-%02d-%02dT%02d:%02d:%02dZ", (long long)date.year, (int)date.month, (int)date.day,
                seconds / HOUR, seconds % HOUR / MINUTE, seconds % MINUTE);
}

double parse_duration(struct context *ctx, const char *text) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"s", 1}, {"min", 60}, {"h", HOUR}, {"d", 24 * HOUR}};

  size_t length = strspn(text, "+-.0123456789");
  const char *unit = text + length + strspn(text + length, " ");
  double number;
  if (!parse_number(format(ctx, "%.*s", (int)length, text), '.', &number) || !isfinite(number)) return NAN;
  for (int u = 0; u < LENGTH(units); u++)
    if (same_text(unit, units[u].name)) return number * units[u].seconds;
  return number == 0 && !*unit ? 0 : NAN;
}
