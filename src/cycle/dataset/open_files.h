/* The handles of NetCDF files. A few files stay open, and the others are opened again when they are needed, so a run
 * may read and write any number of them. */
#ifndef KAIROS_OPEN_FILES_H
#define KAIROS_OPEN_FILES_H

#include <time.h>

#include "dataset/classic.h"

/* What changes if a file is written or replaced. */
struct fingerprint {
  uint64_t device, inode;
  int64_t bytes;
  struct timespec modified;
};

struct file {
  const char *path;     /* For messages, and as the user gave it. */
  const char *location; /* As the system takes it. */
  bool is_writable, is_classic;
  struct fingerprint fingerprint; /* As it was first found. */
  struct classic_layout layout;
  atomic_int descriptor; /* Of a classic file that keeps one; or -1. */

  /* netCDF's lock guards the changes of these. */
  int id;                  /* netCDF's, or -1 while that has it closed. */
  int openings;            /* How often netCDF has opened it. */
  atomic_bool is_changing; /* Its attributes are being changed, which may move its values. */
  const char *failure;     /* Why closing it failed, when another file needed its place. */
};

/* Why a call into netCDF failed. Call these straight after the call that gave the status. */
const char *netcdf_cause(int status);
bool netcdf_ok(struct context *ctx, int status, const char *path);
bool array_ok(struct context *ctx, int status, const struct array *array);

/* Refuses a classic file that was cut short, which netCDF would pad with zeros. The context closes the file. */
bool open_file(struct context *ctx, const char *path, const char *location, bool is_writable, struct file **file);
/* A writable file in the format of another, which is opened when it is first reached. */
struct file *new_copy_of_file(struct context *ctx, const struct file *original, const char *path, const char *location);
/* Returns `ok`, unless a write has failed unnoticed. The file can still be reached. */
bool close_file(struct context *ctx, struct file *file, bool ok);
/* Has a file's header read again, which another rank may have changed. */
void expect_changes(struct file *file);

/* Fails if a file that is only read has been changed or replaced. */
bool check_file_unchanged(struct context *ctx, const struct file *file);
/* Fails if netCDF would refuse to open a copy of the file for writing. The file itself is only read. */
bool check_file_writable(struct context *ctx, const struct file *file);

/* Makes `file->id` valid. The caller holds netCDF's lock for as long as it uses the ID. */
bool reach_file(struct context *ctx, struct file *file);
/* The same, for changing attributes. */
bool begin_changes(struct context *ctx, struct file *file);
/* Comes before each read or write of values. It needs no lock. */
bool end_changes(struct context *ctx, struct file *file);

/* A descriptor of a classic file, which needs no lock. Returning it gives 0, or errno if closing it failed. */
bool borrow_descriptor(struct context *ctx, struct file *file, int *descriptor);
int return_descriptor(const struct file *file, int descriptor);

#endif
