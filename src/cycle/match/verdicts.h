/* One bad observation is flagged. Where a whole file or type is bad in the same way, the cause is in how it was read,
 * and these collective checks refuse it. */
#ifndef KAIROS_MATCH_VERDICTS_H
#define KAIROS_MATCH_VERDICTS_H

#include "match/records.h"

bool check_swapped_positions(struct context *ctx, const struct description *description, int64_t files,
                             struct records records);
bool check_errors(struct context *ctx, const struct description *description, struct records records);

#endif
