/* Replacing the values of one array by an analysis, in the array's own packing and with its own marks of missing
 * values. */
#ifndef KAIROS_OUTPUT_REWRITING_H
#define KAIROS_OUTPUT_REWRITING_H

#include "dataset/encoding.h"
#include "dataset/slabs.h"
#include "state/model/variable.h"
#include "state/values/survey.h"

struct written_variable {
  const struct variable *variable;
  const struct store *store;
  const struct extremes *extremes; /* [level][member] */
  double lower, upper;             /* No value within these is rounded to one beyond them. */
  bool holds_increments;           /* and not an analysis, so the array's ranges no longer hold, and its land is 0 */
  bool has_mask;                   /* which hides values that its files hold */
};

struct rewriting {
  const struct written_variable *source;
  const struct array *array;
  struct encoding before, after;
  bool is_repacked;
  bool ok; /* It becomes false with the first failure to write. */
};

/* For the data set with the members of one of the variable's files. It changes the attributes that would no longer fit.
 */
bool begin_rewriting(struct context *ctx, const struct written_variable *source, const struct dataset *dataset,
                     int64_t file, struct rewriting *rewriting);

/* A value_encoder, whose argument is a rewriting. */
void rewrite_values(const void *rewriting, int64_t count, const double *values, double *raw);

/* A slab_writer, whose destination is a rewriting. */
void rewrite_slab(struct context *ctx, void *destination, const struct slab *slab, const struct field *values);

#endif
