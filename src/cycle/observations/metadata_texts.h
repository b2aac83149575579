/* Settling which columns of metadata hold numbers, and which hold text. */
#ifndef KAIROS_METADATA_TEXTS_H
#define KAIROS_METADATA_TEXTS_H

#include "observations/metadata.h"

/* Collective, after the last file. Fails if the user has named a column that no file has. */
bool settle_metadata(struct context *ctx, struct table *table);

#endif
