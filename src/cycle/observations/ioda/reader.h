/* The reader of JEDI's IODA files. */
#ifndef KAIROS_IODA_READER_H
#define KAIROS_IODA_READER_H

#include "dataset/dataset.h"
#include "observations/table.h"

bool is_ioda(struct context *ctx, const struct dataset *dataset);

/* Collective: reads the last of the table's paths. Each observed variable becomes a source. */
bool read_ioda(struct context *ctx, const struct dataset *dataset, struct table *table);

/* Not collective: see read_modulated_predictions in files.h. */
bool read_ioda_modulated(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                         double *values);

#endif
