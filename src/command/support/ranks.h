/* Failing together. A function that fails records why and returns false; the ranks agree before they next talk. */
#ifndef KAIROS_COMMAND_RANKS_H
#define KAIROS_COMMAND_RANKS_H

#include <stdbool.h>
#include <stdint.h>

#include "command/support/text.h"

extern int this_rank, rank_count;

void record_failure(const char *pattern, ...) PRINTF_LIKE(1);
#define fail(...) (record_failure(__VA_ARGS__), false)

const char *failure_message(void);

/* Of several ranks' failures the one with the lowest place is reported, so that it is the same on any ranks. */
void place_failure(int64_t place);

bool all_succeeded(bool succeeded);

/* Collective. If any rank failed, all get false and the same message. */
static inline bool agree(bool succeeded) { return all_succeeded(succeeded) && succeeded; }

/* Collective: each value becomes its sum over the ranks. */
void sum_over_ranks(int64_t *values, int64_t count);

/* Rank 0 prints one line, to standard output or standard error, with any control characters escaped. */
void say(const char *pattern, ...) PRINTF_LIKE(1);
void complain(const char *pattern, ...) PRINTF_LIKE(1);
#define warn(...) complain("kairos: warning: " __VA_ARGS__)

#endif
