/* Reads and writes the numbers in cells of text. */
#include "observations/spellings.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NDBC writes MM, and airports' reports M. In lower case those are units. */
bool is_absent(const char *text) {
  return !*text || is_one_of(text, "NA|N/A|#N/A|NaN|NaT|null|None") || same_text(text, "MM") || same_text(text, "M");
}

bool is_number(const char *text) {
  double number;
  return parse_number(text, strchr(text, ',') ? ',' : '.', &number);
}

bool could_group_thousands(const char *text) {
  enum { GROUP = 3 };
  if (*text == '-' || *text == '+') text++;
  size_t before = strspn(text, DIGITS);
  if (before < 1 || before > GROUP || *text == '0') return false;

  const char *mark = text + before;
  return (*mark == '.' || *mark == ',') && strspn(mark + 1, DIGITS) == GROUP && !mark[1 + GROUP];
}

/* A double holds both the digits and the power of ten exactly, so their quotient is rounded only once, as strtod's
 * result is. */
bool parse_decimal(const char *text, char mark, double *number) {
  static const double powers[DBL_DIG + 1] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  bool is_negative = *text == '-';
  int64_t digits = 0;
  int count = 0;
  int before_mark = -1;
  for (const char *c = text + is_negative; *c; c++) {
    if (*c >= '0' && *c <= '9' && count < DBL_DIG) {
      digits = 10 * digits + (*c - '0');
      count++;
    } else if (*c == mark && before_mark < 0) {
      before_mark = count;
    } else {
      return parse_number(text, mark, number);
    }
  }

  double magnitude = (double)digits / powers[before_mark < 0 ? 0 : count - before_mark];
  *number = is_negative ? -magnitude : magnitude;
  return count > 0;
}

void spell_number(double number, char text[NUMBER_BYTES]) {
  text[0] = '\0';
  if (isnan(number)) return;
  snprintf(text, NUMBER_BYTES, "%.*g", DBL_DIG, number);
  if (strtod(text, NULL) != number) snprintf(text, NUMBER_BYTES, "%.*g", DBL_DECIMAL_DIG, number);
}
