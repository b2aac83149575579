/* Recognising reports from the ground, in formats that do not mark them. */
#ifndef KAIROS_GROUND_H
#define KAIROS_GROUND_H

#include "observations/table.h"

/* The metres in one unit of a kind's heights and of its elevations. One is NaN if its units are no length. */
struct metres {
  double height, elevation;
};

struct metres find_metres(struct context *ctx, const char *const units[NUMBERS]);

/* Whether an observation's elevation, height and other levels show that it was made at the ground. */
bool is_at_ground(const struct source *source, const double numbers[NUMBERS], struct metres metres);

#endif
