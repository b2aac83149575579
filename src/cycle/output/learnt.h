/* inflation.nc and cutoff.nc: what adaptive settings have learnt, from one cycle to the next. */
#ifndef KAIROS_OUTPUT_LEARNT_H
#define KAIROS_OUTPUT_LEARNT_H

#include "output/product.h"

#define INFLATION_FILE "inflation.nc"
#define CUTOFF_FILE "cutoff.nc"

/* The inflation on one set of points, which is stored under the name of its first variable. */
struct inflation_map {
  const struct variable *variable;
  const struct store *values;
};

struct adaptive_cutoff {
  double cutoff, memory;
};

/* Collective. */
bool write_inflation(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                     int64_t count, const struct inflation_map *maps);
bool write_cutoff(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                  const struct adaptive_cutoff *cutoff);

/* Not collective. The first leaves the store as it is if the file lacks a variable that is only carried. */
bool read_inflation(struct context *ctx, const char *path, const struct variable *variable, const struct store *store);
bool read_cutoff(struct context *ctx, const char *path, struct adaptive_cutoff *cutoff);

#endif
