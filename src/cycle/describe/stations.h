/* A station is seldom at the height of the model's ground. Where its file states its elevation, its report meets the
 * quantity's `At Station` formula. */
#ifndef KAIROS_DESCRIBE_STATIONS_H
#define KAIROS_DESCRIBE_STATIONS_H

#include "describe/observables.h"

/* Replaces a kind's observable by the one at the stations' elevations, if the file states those and there is a formula.
 * `greatest_height` is that of the kind's usable observations. */
bool move_to_stations(struct context *ctx, struct scope *scope, const struct kind *kind, double greatest_height,
                      const struct observable **observable);

#endif
