/* Data in the caller's memory. Settings name it as they would a file. Nothing is copied, so it must outlast the
 * context. */
#ifndef KAIROS_GIVEN_H
#define KAIROS_GIVEN_H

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

/* A column of a table has numbers, or times as in calendar.h, or codes that stand for texts. */
enum given_content { GIVEN_NUMBERS, GIVEN_TIMES, GIVEN_TEXTS };

struct given_column {
  const char *title;
  enum given_content content;
  const double *numbers; /* The numbers or the times; NaN is missing. */
  const int32_t *codes;  /* Indices into the texts; -1 is missing. */
  int64_t text_count;
  const char *const *texts;
};

/* Observations, with the columns of a CSV file. */
struct given_table {
  const char *name;
  int64_t row_count, column_count;
  const struct given_column *columns;
};

bool give_dataset(struct context *ctx, const struct given_dataset *given);
bool give_table(struct context *ctx, const struct given_table *given);

/* The table with this name, or NULL. */
const struct given_table *find_given_table(struct context *ctx, const char *name);

#endif
