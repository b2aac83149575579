/* Makes text from a file safe to show on a terminal. */
#include "support/escape.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Unicode's controls of the writing direction count as printable, but can make a line read as something else. */
static bool reorders_text(wchar_t c) { return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); }

void escape_into(char *end, const char *text) {
  size_t left = strlen(text);
  while (left > 0) {
    wchar_t character = 0;
    size_t bytes = mbrtowc(&character, text, left, &(mbstate_t){0});
    if (bytes <= left && iswprint(character) && !reorders_text(character)) {
      end = mempcpy(end, text, bytes);
    } else {
      end += sprintf(end, "\\x%02x", (unsigned char)*text);
      bytes = 1;
    }
    text += bytes;
    left -= bytes;
  }
  *end = '\0';
}
