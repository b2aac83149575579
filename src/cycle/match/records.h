/* A list of observations on one rank. */
#ifndef KAIROS_MATCH_RECORDS_H
#define KAIROS_MATCH_RECORDS_H

#include "describe/describe.h"

enum { ENOUGH_TO_JUDGE = 10 }; /* Fewer observations say nothing about their type as a whole. */

struct records {
  int64_t count;
  struct observation *items;
};

struct flag_counts {
  int64_t of[FLAGS];
};

/* Collective: for each type, over all ranks. */
struct flag_counts *count_flags_by_type(struct context *ctx, const struct description *description,
                                        struct records records);

/* Collective: fails with the last message, at the first observation of all ranks. `first` is this rank's, or NULL. */
bool refuse_at(struct context *ctx, const struct description *description, const struct observation *first);

#endif
