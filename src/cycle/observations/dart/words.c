/* Reads a line as Fortran's list-directed input does. */
#include "observations/dart/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t,"
/* A double holds any integer below this exactly. */
#define INTEGER_LIMIT 1e15
enum { MAX_WORD_BYTES = 128 };

bool has_word(struct words *words) {
  words->text += strspn(words->text, SEPARATORS);
  return *words->text || words->repeats;
}

/* Moves past the count in "2*-1", if there is one. NULL if it is malformed. */
static const char *take_repeats(struct words *words, const char *word) {
  if (!strchr(word, '*')) return word;
  char *star;
  int64_t count = strtoll(word, &star, 10);
  if (count < 1 || *star != '*') return NULL;
  words->repeats = count - 1;
  return star + 1;
}

bool take_value(struct words *words, double *number) {
  if (!has_word(words)) return false;
  if (words->repeats) {
    words->repeats--;
    *number = words->last;
    return true;
  }

  char word[MAX_WORD_BYTES];
  size_t length = strcspn(words->text, SEPARATORS);
  if (length >= sizeof word) return false;
  memcpy(word, words->text, length);
  word[length] = '\0';
  words->text += length;

  const char *value = take_repeats(words, word);
  if (!value || !parse_number(value, '.', number)) return false;
  words->last = *number;
  return true;
}

static bool is_integer(double number) { return fabs(number) < INTEGER_LIMIT && number == floor(number); }

bool scan_line(const char *text, const char *pattern, double *numbers) {
  struct words words = {.text = text};
  while (has_word(&words) && *pattern) {
    size_t length = strcspn(pattern, " ");
    if (*pattern == '#' || *pattern == '0') {
      if (!take_value(&words, numbers) || (*pattern == '0' && !is_integer(*numbers))) return false;
      numbers++;
    } else {
      if (words.repeats || strncmp(words.text, pattern, length) != 0) return false;
      words.text += length;
    }
    pattern += length + (pattern[length] == ' ');
  }
  return !has_word(&words) && !*pattern;
}
