/* Data sets, in NetCDF files or in the caller's memory, and their variables, which are called arrays here to tell them
 * from the model's. A data set is listed once, and its description lasts as long as the context.
 *
 * Any number of threads may read data sets and write slabs that do not overlap. Only one at a time may open a copy,
 * change its attributes or close it, while no other uses that copy. */
#ifndef KAIROS_DATASET_H
#define KAIROS_DATASET_H

#include <netcdf.h>
#include <stdatomic.h>

#include "support/text.h"

enum { MAX_DIMENSIONS = 12 };

struct attribute {
  const char *name, *text; /* The text is NULL for numbers. */
  nc_type type;
  int64_t count;
  const double *numbers;
};

/* What a file gives only when it is asked. */
struct details {
  atomic_bool known;
  bool chunked;
  int64_t attribute_count;
  const struct attribute *attributes;
  size_t chunks[MAX_DIMENSIONS];
};

struct array {
  struct dataset *dataset;
  const char *path; /* For messages. */
  const char *name; /* With any groups before it: "ocean/temp". */
  nc_type type;
  int rank;
  const char *dimensions[MAX_DIMENSIONS];
  size_t lengths[MAX_DIMENSIONS];
  struct details *details;

  int id; /* Its number in a file's group, or among those given. */
};

/* How a kind of data set is reached. A medium leaves out what it has no need of. */
struct medium {
  /* Fills in the array's details and marks them as known, unless another thread has just done so. */
  bool (*describe)(struct context *ctx, const struct array *array);
  /* A slab that is within the array and not empty, in the array's own type. */
  bool (*read_stored)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                      void *stored);
  bool (*write_stored)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                       const void *stored);
  /* One value of an array of NC_STRING; NULL after a failure. */
  const char *(*read_string)(struct context *ctx, const struct array *array, const size_t *start);
  bool (*change_attribute)(struct context *ctx, const struct array *array, const struct attribute *attribute);
  void (*finish)(struct context *ctx, const struct array *array);
  bool (*check_unchanged)(struct context *ctx, const struct dataset *dataset);
  bool (*check_writable)(struct context *ctx, const struct dataset *dataset);
  bool (*close_copy)(struct context *ctx, const struct dataset *copy, bool ok);

  /* These are `read_doubles`, `write_doubles`, `read_array_text` and `read_array_characters` in every medium. */
  bool (*read)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count, double *raw);
  bool (*write)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                const double *raw);
  const char *(*read_text)(struct context *ctx, const struct array *array, const size_t *start);
  bool (*read_characters)(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                          char *text);
};

#define IN_EVERY_MEDIUM \
  .read = read_doubles, .write = write_doubles, .read_text = read_array_text, .read_characters = read_array_characters

struct dimension {
  int id;
  const char *name;
  size_t length;
};

struct dataset {
  const char *path;
  const struct medium *medium;
  int64_t number; /* In the order of their opening. */
  int64_t array_count;
  struct array **arrays, **by_name;
  struct array globals; /* Has the global attributes. */
  const char *location; /* The path of its file or of its first part, as the system takes it; NULL in memory. */

  /* The variables that cannot be arrays, and for each a sentence that says why. */
  struct names unlisted, why_unlisted;

  /* Its medium sets one of these. */
  struct file *file;
  struct split *split;
  struct given *given;

  /* A single file lists the dimensions that its arrays have. */
  int64_t dimension_count;
  struct dimension *dimensions;
};

/* ---- For a medium ---- */

/* Once all its arrays are added, a data set is entered under its path. One that is not to be known is only sorted. */
struct dataset *new_dataset(struct context *ctx, const char *path, const struct medium *medium);
struct array *add_array_to(struct context *ctx, struct dataset *dataset, const char *name, nc_type type, int rank);
void enter_dataset(struct context *ctx, struct dataset *dataset);
void sort_arrays(struct context *ctx, struct dataset *dataset);

/* ---- Data sets and their arrays ---- */

/* One that has been opened or given under this path, or NULL. */
const struct dataset *known_dataset(struct context *ctx, const char *path);
/* Not collective. Fails, naming the file, if one that was opened for reading has since been changed or replaced. */
bool check_inputs_unchanged(struct context *ctx);
/* Not collective. Refuses an input whose copy could not be written, such as an HDF5 file that netCDF did not make. */
bool check_writable(struct context *ctx, const struct dataset *dataset);

/* These give NULL if there is none. Only the third finds text; the second looks in the array's group and above. */
const struct array *find_array(const struct dataset *dataset, const char *name);
const struct array *find_beside(struct context *ctx, const struct array *array, const char *name);
const struct array *find_any_array(const struct dataset *dataset, const char *name);
/* Why a variable that the data set has is none of its arrays; NULL if there is no such variable. */
const char *why_unlisted(const struct dataset *dataset, const char *name);
/* The numeric arrays in a group, which is "" for the root; or in all groups, for NULL. */
struct names array_names(struct context *ctx, const struct dataset *dataset, const char *group);
/* Whether they have arrays of the same names, as two members do. */
bool are_alike(const struct dataset *a, const struct dataset *b);
bool has_dimension(const struct dataset *dataset, const char *name);

/* "(time=1, y=18, x=36)" */
const char *shape_text(struct context *ctx, const struct array *array);
bool same_shape(const struct array *a, const struct array *b);
/* Its index among the array's dimensions, or -1. */
int find_dimension(const struct array *array, const char *name);

/* ---- Attributes ---- */

/* If the file cannot be read, the array seems to have no attributes, and the run has a lasting failure. */
const struct details *details_of(struct context *ctx, const struct array *array);
const struct attribute *find_attribute(struct context *ctx, const struct array *array, const char *name);
/* Trimmed; NULL if absent or empty. */
const char *text_attribute(struct context *ctx, const struct array *array, const char *name);
/* Its first number, or its text as one. */
double number_attribute(struct context *ctx, const struct array *array, const char *name, double otherwise);

/* Gives an array in a copy an attribute of numbers, or removes the attribute if its count is 0. The array's details
 * stay as they were until the copy is opened again. It is fastest to make all changes before the first write. In memory
 * this does nothing. */
bool change_attribute(struct context *ctx, const struct array *array, const struct attribute *attribute);

/* ---- Slabs ---- */

/* The number of values in a slab. */
int64_t slab_size(const struct array *array, const size_t *count);

/* Numbers pass raw, as they are stored, with no unpacking. These two take any numeric array. */
bool read_doubles(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                  double *raw);
bool write_doubles(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                   const double *raw);
/* These take an array of NC_FLOAT. */
bool read_floats(struct context *ctx, const struct array *array, const size_t *start, const size_t *count, float *raw);
bool write_floats(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                  const float *raw);

/* One string, or the characters along the last dimension; NULL after a failure. */
const char *read_array_text(struct context *ctx, const struct array *array, const size_t *start);
bool read_array_characters(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                           char *text);

/* Lets go of what has been cached of an array. */
void finish_array(struct context *ctx, const struct array *array);

#endif
