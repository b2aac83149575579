/* Data in the caller's memory. Settings name it as they would a file. Nothing is copied, so it must outlast the
 * context. */
#ifndef KAIROS_GIVEN_H
#define KAIROS_GIVEN_H

#include "dataset/holding.h"

/* Moves a box of an array, with its dimensions in the caller's order and the last fastest. Returns 0 if all is well. */
typedef int (*box_transfer)(void *context, const int64_t *start, const int64_t *count, void *values);

struct given_array {
  const char *name;
  nc_type type; /* A type of numbers, or NC_CHAR. */
  int rank;
  const char *const *dimensions; /* They may be in any order. */
  const size_t *lengths;
  int64_t attribute_count;
  const struct attribute *attributes;

  /* The values are held in memory, unless there is a function to read them. */
  struct holding holding;
  bool is_read_only;
  box_transfer read, write;
  void *context;
  const size_t *chunks; /* or NULL */
};

struct given_dataset {
  const char *name;
  int64_t array_count;
  const struct given_array *arrays;
  int64_t attribute_count;
  const struct attribute *attributes;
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

/* NULL unless the array is held in the caller's memory. One that is split has no slabs; see state/values/handover.h. */
const struct holding *holding_of(const struct array *array);
static inline bool is_split(const struct array *array) { return holding_of(array) && holding_of(array)->is_split; }
/* The caller's number of one of a given array's dimensions. */
int callers_dimension(const struct array *array, int dimension);

/* Refuses a given array that cannot take an analysis. */
bool check_changeable(struct context *ctx, const struct array *array);
/* Comes before any change to a given array. */
void note_change(const struct array *array);
/* Whether this rank has changed the data set that was given under this name. */
bool has_changed(struct context *ctx, const char *name);

/* The table with this name, or NULL. */
const struct given_table *find_given_table(struct context *ctx, const char *name);

#endif
