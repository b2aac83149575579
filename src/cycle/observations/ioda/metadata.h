/* The variables of an IODA file's group MetaData that `Observations/Metadata` names. */
#ifndef KAIROS_IODA_METADATA_H
#define KAIROS_IODA_METADATA_H

#include "observations/ioda/variable.h"
#include "observations/shares.h"

/* Sets the metadata of the observations that this rank has just added, which are those of its share of the locations.
 * Every rank calls it, even with an empty share. */
bool read_ioda_metadata(struct context *ctx, const struct ioda_variable *variable, struct range share,
                        struct table *table);

/* For a file without locations, of which only the names count. */
bool offer_ioda_metadata(struct context *ctx, const struct dataset *dataset, struct table *table);

#endif
