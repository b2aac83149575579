/* How a reader fills the table. Every rank begins and ends each source, and in between adds its share. */
#ifndef KAIROS_SOURCES_H
#define KAIROS_SOURCES_H

#include "observations/kinds.h"
#include "observations/shares.h"

/* Begins a source of the last of the table's paths. */
struct source *begin_source(struct context *ctx, struct table *table, enum file_format format, const char *place_name);
/* Takes back the observations that were added since then. */
void restart_source(struct table *table);
/* Collective: agrees on `ok`, numbers the observations in the ranks' order, and joins the ranks' kinds. */
bool end_source(struct context *ctx, struct table *table, bool ok);

/* Fails unless a file has predictions of as many members as the ensemble, or of none. */
bool expect_predictions(struct context *ctx, struct table *table, int64_t count);

/* An observation whose numbers are all missing. */
struct observation blank_observation(int64_t place, int32_t kind);
/* The predictions are read only if the observation's kind has them. Its metadata are missing until they are set. */
bool add_observation(struct context *ctx, struct table *table, const struct observation *observation,
                     const double *predictions);

/* `Observations/Max QC`, or else the format's own limit. */
double max_qc_of(const struct table *table, double otherwise);
static inline bool passes_qc(double qc, double max_qc) { return qc >= 0 && qc <= max_qc; }

#endif
