/* The reader of Argo's files of core profiles. */
#ifndef KAIROS_ARGO_H
#define KAIROS_ARGO_H

#include "dataset/dataset.h"
#include "observations/table.h"

bool is_argo(const struct dataset *dataset);

/* Collective: reads the last of the table's paths. */
bool read_argo(struct context *ctx, const struct dataset *dataset, struct table *table);

#endif
