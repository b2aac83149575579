/* How people and programs write a number, or the lack of one, in a cell of text. */
#ifndef KAIROS_SPELLINGS_H
#define KAIROS_SPELLINGS_H

#include "support/text.h"

#define DIGITS "0123456789"

/* Enough for any double. */
enum { NUMBER_BYTES = 32 };

/* Whether a cell says that its value is missing. */
bool is_absent(const char *text);

/* Whether a text is a number with either decimal mark. */
bool is_number(const char *text);
/* Such as 1,234 and 12.500, but not 0.125 or 1234,567. */
bool could_group_thousands(const char *text);

/* Gives what parse_number gives, but is several times as fast for up to 15 digits without an exponent. */
bool parse_decimal(const char *text, char mark, double *number);

/* With 15 digits at most, unless it needs more to be read back. A missing number becomes an empty text. */
void spell_number(double number, char text[NUMBER_BYTES]);

#endif
