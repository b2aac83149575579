/* One reader for each format. Each is collective, and reads the last of the table's paths. */
#ifndef KAIROS_READERS_H
#define KAIROS_READERS_H

#include <stdio.h>

#include "dataset/dataset.h"
#include "observations/table.h"

/* `by_rows` counts from the row after the header, for a table that the user never saw as text. */
bool read_csv(struct context *ctx, FILE *file, bool by_rows, struct table *table);
bool read_dart(struct context *ctx, FILE *file, struct table *table);

bool is_ioda(struct context *ctx, const struct dataset *dataset);
bool read_ioda(struct context *ctx, const struct dataset *dataset, struct table *table);
/* Not collective: see read_modulated_predictions. */
bool read_ioda_modulated(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                         double *values);

bool is_argo(const struct dataset *dataset);
bool read_argo(struct context *ctx, const struct dataset *dataset, struct table *table);

/* The fields that are observed in a gridded product, if the data set is one. */
struct names gridded_fields(struct context *ctx, const struct config *config, const struct dataset *dataset);
/* In words: what shows that a data set holds measurements of any kind, and what shows that it is a product which can be
 * read, rather than a model's file. NULL if nothing does. */
const char *sign_of_measurements(struct context *ctx, const struct dataset *dataset);
const char *sign_of_product(struct context *ctx, const struct config *config, const struct dataset *dataset);
bool read_gridded(struct context *ctx, const struct dataset *dataset, struct table *table);

#endif
