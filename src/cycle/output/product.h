/* A NetCDF file of Kairos' own. Every rank makes every call, and rank 0 writes; the first error is kept for the end. */
#ifndef KAIROS_PRODUCT_H
#define KAIROS_PRODUCT_H

#include "dataset/dataset.h"
#include "output/staging.h"
#include "support/locks.h"
#include "support/ranks.h"

enum { FORMAT_VERSION = 1 };

#define INCREMENTS_FILE "increments.nc"
#define SUMMARY_FILE "summary.json"

struct product {
  const char *path; /* for messages */
  int file, group;  /* new dimensions and arrays go into the group */
  int status;
  const char *cause; /* of that status */
  int64_t waiting_count;
  struct waiting *waiting; /* values that are written at the end */
};

/* Makes a netCDF call on rank 0, unless one has failed. */
#define NETCDF(ctx, product, call) \
  ((void)((ctx)->rank == 0 && (product)->status == NC_NOERR && note_status(product, LOCKED(NETCDF_LOCK, call))))
bool note_status(struct product *product, int status);

/* With the format's version, Kairos' version and the settings in effect. */
struct product *begin_product(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                              const char *name);
/* The same for a copy of a file, to which arrays are added. */
struct product *begin_copy(struct context *ctx, const struct staging *staging, const char *name);
bool end_product(struct context *ctx, struct product *product);
/* For reading; not collective. Refuses another format version. */
bool open_product(struct context *ctx, const char *path, const struct dataset **dataset);

/* Makes a group below `parent`, and goes into it. */
void enter_group(struct context *ctx, struct product *product, int parent, const char *name);
int add_dimension(struct context *ctx, struct product *product, const char *name, int64_t length);
int add_array(struct context *ctx, struct product *product, const char *name, nc_type type, int rank,
              const int *dimensions, const char *meaning, const char *units);
/* These escape what is not printable. The first does nothing with NULL. */
void add_text(struct context *ctx, struct product *product, int array, const char *name, const char *text);
void add_names(struct context *ctx, struct product *product, const char *name, int dimension, struct names names,
               const char *meaning);

/* Writes a whole array when the product ends, so the values must last until then. */
void put_later(struct context *ctx, struct product *product, int id, const double *values);

#endif
