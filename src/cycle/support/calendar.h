/* Dates. A time is the seconds since 1970-01-01T00:00Z at which the proleptic Gregorian calendar shows the same date,
 * so that a model's date meets an observation's whatever the model's calendar. */
#ifndef KAIROS_CALENDAR_H
#define KAIROS_CALENDAR_H

#include "support/text.h"

enum { HOUR = 3600 };

/* NaN if there is no such month or day in any calendar. */
double time_of_date(double year, double month, double day, double seconds);

/* A year of four digits or more, month and day, then perhaps a time of day after 'T', '_' or a space, and a zone. NaN
 * if it is not that. */
double parse_time(const char *text);

/* The seconds in a number with the unit s, min, h or d, such as "-3h"; only 0 needs none. NaN if it is not that. */
double parse_duration(struct context *ctx, const char *text);

/* A CF time, such as 31 in "days since 1980-1-1". `calendar` may be NULL. NaN if either is not understood. */
double decode_time(double value, const char *units, const char *calendar_name);
/* Whether a number in these units is meant as a date. */
bool are_date_units(const char *units);

/* ISO 8601. */
const char *time_text(struct context *ctx, double time);

#endif
