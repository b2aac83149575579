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

/* ---- For the parts of a split file ---- */

/* Opens a file for reading, but does not enter it among the known data sets. */
bool open_unentered(struct context *ctx, const char *path, struct dataset **dataset);
/* Frees the description of such a file's arrays. Those can still be reached by their IDs. */
void forget_arrays(struct dataset *dataset);
/* A copy of such a file, which is opened when it is first reached. */
struct dataset *unlisted_copy(struct context *ctx, const struct dataset *original, const char *path,
                              const char *location);

#endif
