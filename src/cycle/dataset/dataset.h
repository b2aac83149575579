/* Data sets, in NetCDF files or in the caller's memory, and their variables, which are called arrays here to tell them
 * from the model's. A data set is listed once, and its description lasts as long as the context. */
#ifndef KAIROS_DATASET_H
#define KAIROS_DATASET_H

#include <netcdf.h>

#include "support/text.h"

enum { MAX_DIMENSIONS = 12 };

struct attribute {
  const char *name, *text; /* the text is NULL for numbers */
  nc_type type;
  int64_t count;
  const double *numbers;
};

/* What a file gives only when it is asked. */
struct details {
  bool known, chunked;
  int64_t attribute_count;
  const struct attribute *attributes;
  size_t chunks[MAX_DIMENSIONS];
};

struct array {
  struct dataset *dataset;
  const char *path; /* for messages */
  const char *name; /* with any groups before it: "ocean/temp" */
  nc_type type;
  int rank;
  const char *dimensions[MAX_DIMENSIONS];
  size_t lengths[MAX_DIMENSIONS];
  struct details *details;

  int id; /* in a file's group, or among those given */
};

/* How a kind of data set is reached. Numbers pass as they are stored, with no unpacking. */
struct medium {
  bool (*describe)(struct context *ctx, const struct array *array);
  bool (*read)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count, double *raw);
  bool (*write)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                const double *raw);
  /* The characters along the last dimension, or one string. */
  const char *(*read_text)(struct context *ctx, const struct array *array, const size_t *start);
  bool (*read_characters)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                          char *text);
};

struct dataset {
  const char *path;
  const struct medium *medium;
  int64_t number; /* in the order of their opening */
  int64_t array_count;
  struct array **arrays, **by_name;
  struct array globals; /* has the global attributes */
  const char *location; /* of a file, as the system takes it */
  struct given *given;  /* or else what is in memory */
};

/* For a medium. Once all its arrays are added, a data set is entered under its path. */
struct dataset *new_dataset(struct context *ctx, const char *path, const struct medium *medium);
struct array *add_array_to(struct context *ctx, struct dataset *dataset, const char *name, nc_type type, int rank);
void enter_dataset(struct context *ctx, struct dataset *dataset);

/* One that has been opened or given under this path, or NULL. */
const struct dataset *known_dataset(struct context *ctx, const char *path);

/* These give NULL if there is none. Only the third finds text; the second looks in the array's group and above. */
const struct array *find_array(const struct dataset *dataset, const char *name);
const struct array *find_beside(struct context *ctx, const struct array *array, const char *name);
const struct array *find_any_array(const struct dataset *dataset, const char *name);
/* The numeric arrays in a group, which is "" for the root. */
struct names array_names(struct context *ctx, const struct dataset *dataset, const char *group);
/* Whether they have arrays of the same names, as two members do. */
bool are_alike(const struct dataset *a, const struct dataset *b);
bool has_dimension(const struct dataset *dataset, const char *name);

const struct details *details_of(struct context *ctx, const struct array *array);
const struct attribute *find_attribute(struct context *ctx, const struct array *array, const char *name);
/* Trimmed; NULL if absent or empty. */
const char *text_attribute(struct context *ctx, const struct array *array, const char *name);
/* Its first number, or its text as one. */
double number_attribute(struct context *ctx, const struct array *array, const char *name, double otherwise);

/* "(time=1, y=18, x=36)" */
const char *shape_text(struct context *ctx, const struct array *array);
bool same_shape(const struct array *a, const struct array *b);
/* Its index among the array's dimensions, or -1. */
int find_dimension(const struct array *array, const char *name);

#endif
