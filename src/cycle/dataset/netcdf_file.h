/* Data sets in NetCDF files. A few stay open, and the others are opened again when they are needed. */
#ifndef KAIROS_NETCDF_FILE_H
#define KAIROS_NETCDF_FILE_H

#include "dataset/dataset.h"

/* Call these straight after the call that gave the status. */
const char *netcdf_cause(int status);
bool netcdf_ok(struct context *ctx, int status, const char *path);
bool array_ok(struct context *ctx, int status, const struct array *array);

/* Whether a path is that of a NetCDF file, or of a data set that was given in memory. */
bool is_dataset(struct context *ctx, const char *path);
/* For reading. Refuses a classic file that was cut short, which netCDF would pad with zeros. */
bool open_dataset(struct context *ctx, const char *path, const struct dataset **dataset);

/* Opens a copy of a file for writing; `path` is for messages. Closing returns `ok`, unless that fails. */
bool open_copy(struct context *ctx, const char *path, const char *location, const struct dataset **copy);
bool close_copy(struct context *ctx, const struct dataset *copy, bool ok);

/* netCDF's ID of an array's group, while no other file is reached. */
bool find_group(struct context *ctx, const struct array *array, int *group);
/* Lets go of what netCDF has cached of an array. */
void finish_array(struct context *ctx, const struct array *array);

#endif
