/* Prints to the terminal. Only rank 0 does. */
#ifndef KAIROS_TERMINAL_H
#define KAIROS_TERMINAL_H

#include "support/text.h"

/* Warnings go to standard error, and so does progress if that is a terminal. `*is_silent` is true on the other ranks.
 */
struct listener terminal_listener(const bool *is_silent);

/* Prints one line to standard output, with any control characters escaped. */
void say(struct context *ctx, const char *pattern, ...) PRINTF_LIKE(2);

/* Prints the context's failure between two texts. It needs no memory. */
void print_failure(const struct context *ctx, const char *before, const char *after);

#endif
