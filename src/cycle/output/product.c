/* Creates a NetCDF file of Kairos' own, and adds its dimensions, arrays and attributes. */
#include "output/product.h"

#include <math.h>
#include <string.h>

#include "dataset/netcdf_file.h"
#include "support/ranks.h"

static const char *printable_lines(struct context *ctx, const char *text) {
  char *rest = format(ctx, "%s", text), *shown = allocate(ctx, (int64_t)strlen(text) + 1, 4), *end = shown;
  for (const char *line; (line = strsep(&rest, "\n"));)
    end = stpcpy(stpcpy(end, printable(ctx, line)), rest ? "\n" : "");
  return shown;
}

static void abandon(void *what) {
  const struct product *product = what;
  if (product->file >= 0) LOCKED(NETCDF_LOCK, nc_abort(product->file));
}

bool note_status(struct product *product, int status) {
  product->status = status;
  if (status != NC_NOERR) product->cause = netcdf_cause(status);
  return true;
}

static struct product *new_product(struct context *ctx, const struct staging *staging, const char *name) {
  struct product *product = allocate(ctx, 1, sizeof *product);
  *product = (struct product){format(ctx, "%s/%s", staging->directory, name), -1, -1, NC_NOERR};
  close_later(ctx, abandon, product);
  return product;
}

struct product *begin_copy(struct context *ctx, const struct staging *staging, const char *name) {
  struct product *product = new_product(ctx, staging, name);
  NETCDF(ctx, product, nc_open(staged_path(ctx, staging, name), NC_WRITE, &product->file));
  product->group = product->file;
  return product;
}

struct product *begin_product(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                              const char *name) {
  struct product *product = new_product(ctx, staging, name);
  const char *text = "";
  kairos_parameters_describe(settings, &text);
  text = printable_lines(ctx, text);
  NETCDF(ctx, product, nc_create(staged_path(ctx, staging, name), NC_NETCDF4 | NC_NOCLOBBER, &product->file));
  product->group = product->file;
  NETCDF(ctx, product, nc_put_att_int(product->file, NC_GLOBAL, "format_version", NC_INT, 1, &(int){FORMAT_VERSION}));
  add_text(ctx, product, NC_GLOBAL, "kairos_version", kairos_version());
  NETCDF(ctx, product, nc_put_att_text(product->file, NC_GLOBAL, "configuration", strlen(text), text));
  return product;
}

struct waiting {
  int group, id;
  const double *values;
};

void put_later(struct context *ctx, struct product *product, int id, const double *values) {
  product->waiting = make_room(ctx, product->waiting, product->waiting_count, sizeof *product->waiting);
  product->waiting[product->waiting_count++] = (struct waiting){product->group, id, values};
}

bool end_product(struct context *ctx, struct product *product) {
  for (const struct waiting *array = product->waiting; array && array < product->waiting + product->waiting_count;
       array++)
    NETCDF(ctx, product, nc_put_var_double(array->group, array->id, array->values));
  int status = product->file < 0 ? NC_NOERR : LOCKED(NETCDF_LOCK, nc_close(product->file));
  product->file = -1;
  NETCDF(ctx, product, status);
  return agree(ctx, product->status == NC_NOERR || fail(ctx, "%s: %s", product->path, product->cause));
}

bool open_product(struct context *ctx, const char *path, const struct dataset **dataset) {
  if (!open_dataset(ctx, path, dataset)) return false;
  double version = number_attribute(ctx, &(*dataset)->globals, "format_version", 0);
  if (version == FORMAT_VERSION) return true;
  return version != 0
             ? fail(ctx, "%s has format version %g, and this Kairos reads version %d", path, version, FORMAT_VERSION)
             : fail(ctx, "%s has no format_version, so Kairos did not write it", path);
}

void enter_group(struct context *ctx, struct product *product, int parent, const char *name) {
  NETCDF(ctx, product, nc_def_grp(parent, name, &product->group));
}

int add_dimension(struct context *ctx, struct product *product, const char *name, int64_t length) {
  int id = -1;
  NETCDF(ctx, product, nc_def_dim(product->group, name, length, &id));
  return id;
}

void add_text(struct context *ctx, struct product *product, int array, const char *name, const char *text) {
  if (!text) return;
  text = printable(ctx, text);
  NETCDF(ctx, product, nc_put_att_text(product->group, array, name, strlen(text), text));
}

int add_array(struct context *ctx, struct product *product, const char *name, nc_type type, int rank,
              const int *dimensions, const char *meaning, const char *units) {
  int id = -1;
  NETCDF(ctx, product, nc_def_var(product->group, name, type, rank, dimensions, &id));
  if (type == NC_FLOAT || type == NC_DOUBLE)
    NETCDF(ctx, product, nc_put_att_double(product->group, id, "_FillValue", type, 1, &(double){NAN}));
  add_text(ctx, product, id, "long_name", meaning);
  add_text(ctx, product, id, "units", units);
  return id;
}

void add_names(struct context *ctx, struct product *product, const char *name, int dimension, struct names names,
               const char *meaning) {
  int id = add_array(ctx, product, name, NC_STRING, 1, &dimension, meaning, NULL);
  struct names shown = {0};
  for (int64_t i = 0; i < names.count; i++) add_name(ctx, &shown, printable(ctx, names.items[i]));
  if (names.count) NETCDF(ctx, product, nc_put_var_string(product->group, id, shown.items));
}
