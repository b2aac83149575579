/* Choosing which of the members' records to analyse, where the files hold several and the settings name none. */
#ifndef KAIROS_DESCRIBE_RECORDS_H
#define KAIROS_DESCRIBE_RECORDS_H

#include "observations/table.h"
#include "state/files/ensemble.h"

/* Collective. `*record` becomes -1 if there is nothing to choose. The ensemble may be described anew. */
bool choose_record(struct context *ctx, const struct table *table, struct ensemble *ensemble, int64_t *record);

#endif
