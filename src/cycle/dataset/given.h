/* Data in the caller's memory. Settings name it as they would a file. Nothing is copied, so it must outlast the
 * context. */
#ifndef KAIROS_GIVEN_H
#define KAIROS_GIVEN_H

#include <stdio.h>

#include "dataset/dataset.h"

struct given_array {
  const char *name;
  nc_type type; /* A type of numbers, or NC_CHAR. */
  int rank;
  const char *const *dimensions; /* They may be in any order. */
  const size_t *lengths;
  int64_t attribute_count;
  const struct attribute *attributes;
};

struct given_dataset {
  const char *name;
  int64_t array_count;
  const struct given_array *arrays;
  int64_t attribute_count;
  const struct attribute *attributes;
  /* Gives an array's address and its strides in bytes when it is first read; or NULL if it cannot. Before the first
   * write it is called again `for_analysis`, to give a copy, or the same memory. */
  void *(*fetch)(int64_t array, bool for_analysis, ptrdiff_t *strides, void *context);
  void *context;
};

bool give_dataset(struct context *ctx, const struct given_dataset *given);
/* Observations, as the text of a CSV file. */
bool give_table(struct context *ctx, const char *name, const char *text, size_t length);

/* A stream of the table with this name, or NULL if there is none. The context closes it. */
FILE *open_given_table(struct context *ctx, const char *name);

#endif
