/* Makes text from a file safe to show on a terminal. */
#ifndef KAIROS_ESCAPE_H
#define KAIROS_ESCAPE_H

enum { ESCAPED_BYTES = 4 }; /* The most that one byte can become. */

/* Copies a text, with \xNN for each byte that is not part of a printable UTF-8 character. */
void escape_into(char *end, const char *text);

#endif
