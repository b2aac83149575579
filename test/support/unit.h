/* The frame of the cycle's unit tests. A program defines `unit_cases`, and gets its `main` from here. Each case gets a
 * new context, and starts in an empty folder of its own. KAIROS_CASE, if it is set, chooses the cases that have it in
 * their names. */
#ifndef KAIROS_TEST_UNIT_H
#define KAIROS_TEST_UNIT_H

#include <string.h>

#include "support/check.h"
#include "support/ranks.h"

struct unit_case {
  const char *name;
  void (*run)(struct context *ctx);
};

#define UNIT_CASE(function) \
  { #function, function }

/* It ends with {0}. */
extern const struct unit_case unit_cases[];

/* The call must succeed, or else the case ends. */
#define REQUIRE(ctx, call)                                              \
  do {                                                                  \
    if (call) break;                                                    \
    test_check(false, #call, __FILE__, __LINE__, "%s", (ctx)->message); \
    return;                                                             \
  } while (0)

/* The call must fail, with a message that has these words. */
#define REFUSED(ctx, call, words) CHECK(!(call) && strstr((ctx)->message, words), "%s", (ctx)->message)

/* Makes a file, and the folders above it. */
void write_text_file(const char *path, const char *text);

#endif
