/* NetCDF files and their variables, which are called arrays here to tell them from the ensemble's variables. */
#ifndef KAIROS_COMMAND_DATASET_H
#define KAIROS_COMMAND_DATASET_H

#include <netcdf.h>

#include "command/support/text.h"

enum { MAX_DIMENSIONS = 12 };

/* A file, or a group in it. */
struct dataset {
  const char *path; /* for messages */
  int id;
};

struct array {
  const char *path;
  const char *name; /* with any groups before it: "ocean/temp" */
  int file, group, id;
  nc_type type;
  int rank;
  const char *dimensions[MAX_DIMENSIONS];
  size_t lengths[MAX_DIMENSIONS];
};

bool netcdf_ok(int status, const char *path);
bool array_ok(int status, const struct array *array);

bool is_netcdf(const char *path);
/* For reading. Refuses a classic file that was cut short, which netCDF would pad with zeros. */
bool open_dataset(const char *path, struct dataset *dataset);
/* Returns `ok`, unless closing fails. */
bool close_dataset(struct dataset dataset, bool ok);

/* These two record no failure. Only numeric arrays are found; the second looks in the array's group and above. */
bool find_array(struct dataset dataset, const char *name, struct array *array);
bool find_beside(const struct array *array, const char *name, struct array *found);
/* The numeric arrays in a group, which is "" for the root. */
struct names array_names(struct dataset dataset, const char *group);

/* Trimmed; NULL if absent or empty. */
const char *text_attribute(const struct array *array, const char *name);

/* "(time=1, y=18, x=36)" */
const char *shape_text(const struct array *array);
/* Its index among the array's dimensions, or -1. */
int find_dimension(const struct array *array, const char *name);

#endif
