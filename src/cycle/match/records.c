/* Counts and refuses observations, alike on all ranks. */
#include "match/records.h"

#include "support/ranks.h"

struct flag_counts *count_flags_by_type(struct context *ctx, const struct description *description,
                                        struct records records) {
  int64_t types = description->matches.types.names.count;
  struct flag_counts *counts = allocate(ctx, types, sizeof *counts);
  for (int64_t i = 0; i < records.count; i++)
    counts[match_of(description, &records.items[i])->type].of[records.items[i].flag]++;
  sum_over_ranks(ctx, (int64_t *)counts, types * FLAGS);
  return counts;
}

bool refuse_at(struct context *ctx, const struct description *description, const struct observation *first) {
  if (first) fail_on_observation(ctx, description, first);
  agree(ctx, !first);
  return false;
}
