/* Strings. Those that these functions make are lasting (memory.h). */
#ifndef KAIROS_COMMAND_TEXT_H
#define KAIROS_COMMAND_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "command/support/memory.h"

#define PRINTF_LIKE(pattern) __attribute__((format(printf, pattern, (pattern) + 1)))

struct names {
  int64_t count;
  const char **items;
};

void add_name(struct names *names, const char *name);
/* The name's index, or -1. */
int64_t find_name(struct names names, const char *name);
/* "a, b, c", cut short if there are many. */
const char *list_names(struct names names);

char *format(const char *pattern, ...) PRINTF_LIKE(1) NEVER_NULL;
char *format_list(const char *pattern, va_list arguments) NEVER_NULL;

/* With \xNN for each byte that is not part of a printable UTF-8 character. */
const char *printable(const char *text) NEVER_NULL;

/* Whether `word` is among `words`, which '|' separates, in any letter case. NULL is not. */
bool is_one_of(const char *word, const char *words);
/* NULL equals only NULL. */
bool same_text(const char *a, const char *b);
/* In place. */
char *trim(char *text);

/* Like strcmp, but runs of digits compare as numbers: mem2, mem03, mem10. */
int compare_naturally(const char *a, const char *b);

/* A whole decimal number, with `mark` as its decimal mark and E or Fortran's D before an exponent; or NaN or Inf. */
bool parse_number(const char *text, char mark, double *number);

#endif
