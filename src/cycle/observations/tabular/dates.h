/* Dates as people type them and as spreadsheets save them. */
#ifndef KAIROS_DATES_H
#define KAIROS_DATES_H

/* Of the day and the month, where both are numbers and the year comes last. */
enum date_order { DAY_FIRST, MONTH_FIRST, EITHER_ORDER, NO_ORDER };

/* A time as in calendar.h, or NaN. `order` is the one to assume, or EITHER_ORDER for the day first where that can be.
 * `*shown` becomes the only order that the text allows; EITHER_ORDER if they differ and it allows both; or NO_ORDER.
 * A year of two digits could also come first, so it needs a known order or a month's name. */
double parse_spelled_time(const char *text, enum date_order order, enum date_order *shown);

#endif
