/* Where the values lie in a classic NetCDF file (CDF-1, CDF-2 or CDF-5), and reading and writing them there. This needs
 * no call into netCDF, so many threads can do it at once. */
#ifndef KAIROS_CLASSIC_H
#define KAIROS_CLASSIC_H

#include <stdio.h>

#include "dataset/dataset.h"

struct classic_layout {
  int64_t variable_count;
  struct classic_variable {
    int64_t begin;   /* The place of its first value. */
    bool in_records; /* Its first dimension is the unlimited one. */
  } * variables;     /* By their IDs. */
  int64_t record_bytes;
  double promised_bytes; /* Where the last value ends; infinite if the header itself is cut short. */
};

/* Walks a header that netCDF has found to be sound. The layout starts as zeros, or as an earlier one. */
void read_classic_layout(struct context *ctx, FILE *file, struct classic_layout *layout);

/* A slab in the array's own type. These return a status of netCDF's, which is errno after a failure of the system. */
int read_classic(int descriptor, const struct classic_layout *layout, const struct array *array, const size_t *start,
                 const size_t *count, void *stored);
int write_classic(int descriptor, const struct classic_layout *layout, const struct array *array, const size_t *start,
                  const size_t *count, const void *stored);

#endif
