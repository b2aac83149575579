/* The numbers and words in a line that Fortran has written. It may put commas between numbers, and 2*-1 for -1 -1. */
#ifndef KAIROS_DART_WORDS_H
#define KAIROS_DART_WORDS_H

#include "support/text.h"

/* What is left of a line. It starts with just the text. */
struct words {
  const char *text;
  int64_t repeats; /* of the last number, that are still to come */
  double last;
};

bool has_word(struct words *words);
/* False if no number comes next. */
bool take_value(struct words *words, double *number);

/* Matches a whole line with a pattern of words, in which # is a number and 0 an integer, and gives those in turn. */
bool scan_line(const char *text, const char *pattern, double *numbers);

#endif
