/* The stage that reads all files of observations into one table of records, whatever their formats. */
#ifndef KAIROS_READ_OBSERVATIONS_H
#define KAIROS_READ_OBSERVATIONS_H

#include "describe/members.h"
#include "observations/table.h"

/* Collective. Each rank gets a share of each file. */
bool read_observations(struct context *ctx, const struct members *members, struct names paths, struct table *table);

/* Frees the records and their predictions. The kinds and the sources stay. */
void release_records(struct table *table);

#endif
