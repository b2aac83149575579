/* A row that states the columns' units, as the one below the header does in ERDDAP's and NDBC's tables. */
#ifndef KAIROS_UNITS_ROW_H
#define KAIROS_UNITS_ROW_H

#include "observations/tabular/header.h"

bool is_row_of_units(struct context *ctx, const struct header *header, struct names row);

/* Puts the units into the header. Fails if they contradict its titles. */
bool take_row_of_units(struct context *ctx, struct names row, struct header *header);

#endif
