/* The stage that brings the observations to the ensemble's units and coordinates, and flags those that are unusable
 * whatever the members hold. */
#ifndef KAIROS_MATCH_MATCH_H
#define KAIROS_MATCH_MATCH_H

#include "match/records.h"

/* Collective. The records are the table's, in its order. */
bool match_observations(struct context *ctx, const struct description *description, const struct table *table,
                        struct records *records);

#endif
