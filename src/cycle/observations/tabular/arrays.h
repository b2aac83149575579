/* The reader of tables that are given in memory, as arrays. */
#ifndef KAIROS_TABULAR_ARRAYS_H
#define KAIROS_TABULAR_ARRAYS_H

#include "dataset/given.h"
#include "observations/table.h"

/* Collective: every rank is given the whole table, and reads its share. Places count the rows from 1. */
bool read_given_table(struct context *ctx, const struct given_table *given, struct table *table);

#endif
