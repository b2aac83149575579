/* Data sets in NetCDF files. */
#ifndef KAIROS_NETCDF_FILE_H
#define KAIROS_NETCDF_FILE_H

#include "dataset/dataset.h"
#include "dataset/open_files.h"

/* Whether a path is that of a NetCDF file, or of a data set that was given in memory. */
bool is_dataset(struct context *ctx, const char *path);
/* Opens a file for reading. Refuses a classic file that was cut short, which netCDF would pad with zeros. */
bool open_dataset(struct context *ctx, const char *path, const struct dataset **dataset);

/* Opens a copy of a file for writing; `path` is for messages. Any number may be open, and one that has been closed may
 * be opened again. Closing returns `ok`, unless that fails. */
bool open_copy(struct context *ctx, const char *path, const char *location, const struct dataset **copy);
bool close_copy(struct context *ctx, const struct dataset *copy, bool ok);

/* netCDF's ID of the group of an array in a copy, for changes that `change_attribute` cannot make. It lasts until the
 * copy's values are next read or written. Each call with it needs netCDF's lock. */
bool find_group(struct context *ctx, const struct array *array, int *group);

#endif
