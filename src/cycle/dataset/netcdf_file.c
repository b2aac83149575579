#include "dataset/netcdf_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "dataset/classic.h"
#include "support/paths.h"

enum { MOST_OPEN = 4, MOST_GROUP_DEPTH = 32, BUFFER_BYTES = 1 << 17 };

/* The one that was used last comes first. */
struct open_files {
  struct open_file {
    const struct dataset *dataset;
    int id;
  } items[MOST_OPEN];
};

/* HDF5 does not pass on why a write failed. */
const char *netcdf_cause(int status) {
  return status == NC_EHDFERR && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) ? strerror(errno)
                                                                                        : nc_strerror(status);
}

bool netcdf_ok(struct context *ctx, int status, const char *path) {
  return status == NC_NOERR || fail(ctx, "%s: %s", path, netcdf_cause(status));
}

bool array_ok(struct context *ctx, int status, const struct array *array) {
  return status == NC_NOERR || fail(ctx, "%s: variable %s: %s", array->path, array->name, netcdf_cause(status));
}

bool is_dataset(struct context *ctx, const char *path) {
  unsigned char magic[4] = {0};
  if (known_dataset(ctx, path)) return true;
  FILE *file = fopen(on_disk(ctx, path), "rb");
  if (!file) return false;
  size_t read = fread(magic, 1, sizeof magic, file);
  fclose(file);
  return read == sizeof magic && (memcmp(magic, "\211HDF", 4) == 0 || (memcmp(magic, "CDF", 3) == 0 && magic[3] <= 5));
}

/* ---- Open files ---- */

/* netCDF silences HDF5 only in the thread that starts it. In others, HDF5 would report each attribute that netCDF looks
 * for in vain. */
__attribute__((weak, visibility("default"))) int H5Eset_auto2(int64_t stack, void *report, void *data);

static void close_all(void *files) {
  const struct open_file *items = ((struct open_files *)files)->items;
  for (int f = 0; f < MOST_OPEN; f++)
    if (items[f].dataset) nc_close(items[f].id);
}

static bool reach_file(struct context *ctx, const struct dataset *dataset, int mode, int *id) {
  if (!ctx->open_files) {
    struct open_files *files = allocate(ctx, 1, sizeof *files);
    close_later(ctx, close_all, files);
    ctx->open_files = files;
    if (H5Eset_auto2) H5Eset_auto2(0, NULL, NULL);
  }
  struct open_file *items = ctx->open_files->items, file = {dataset, -1};
  int at = 0;
  while (at < MOST_OPEN - 1 && items[at].dataset != dataset) at++;
  if (items[at].dataset == dataset) {
    file = items[at];
  } else {
    int status = nc__open(dataset->location, mode, &(size_t){BUFFER_BYTES}, &file.id);
    if (status != NC_NOERR)
      return fail(ctx, "%s: not a NetCDF file, or a damaged one (%s)", dataset->path, nc_strerror(status));
    if (items[at].dataset) nc_close(items[at].id);
  }
  memmove(items + 1, items, at * sizeof file);
  items[0] = file;
  *id = file.id;
  return true;
}

bool find_group(struct context *ctx, const struct array *array, int *group) {
  const char *slash = strrchr(array->name, '/');
  if (!reach_file(ctx, array->dataset, NC_NOWRITE, group)) return false;
  char *path = slash ? format(ctx, "/%.*s", (int)(slash - array->name), array->name) : NULL;
  int status = path ? nc_inq_grp_full_ncid(*group, path, group) : NC_NOERR;
  release(path);
  return array_ok(ctx, status, array);
}

/* ---- The medium ---- */

static int read_attribute(struct context *ctx, int group, int id, struct attribute *attribute) {
  size_t length = 0;
  char *string = NULL;
  int status = nc_inq_att(group, id, attribute->name, &attribute->type, &length);
  if (status != NC_NOERR || attribute->type > NC_STRING || (attribute->type == NC_STRING && length != 1)) return status;
  if (attribute->type == NC_STRING) {
    if ((status = nc_get_att_string(group, id, attribute->name, &string)) != NC_NOERR) return status;
    attribute->text = trim(format(ctx, "%s", string ? string : ""));
    return nc_free_string(1, &string);
  }
  if (attribute->type == NC_CHAR) {
    status = nc_get_att_text(group, id, attribute->name, string = allocate(ctx, (int64_t)length + 1, 1));
    attribute->text = trim(string);
    return status;
  }
  double *numbers = allocate(ctx, (int64_t)length, sizeof *numbers);
  attribute->count = (int64_t)length, attribute->numbers = numbers;
  return nc_get_att_double(group, id, attribute->name, numbers);
}

static bool describe(struct context *ctx, const struct array *array) {
  int group, count = 0, storage = NC_CONTIGUOUS;
  char name[NC_MAX_NAME + 1];
  if (!find_group(ctx, array, &group) || !array_ok(ctx, nc_inq_varnatts(group, array->id, &count), array)) return false;
  struct attribute *attributes = allocate(ctx, count, sizeof *attributes);
  for (int a = 0; a < count; a++) {
    if (!array_ok(ctx, nc_inq_attname(group, array->id, a, name), array)) return false;
    attributes[a].name = format(ctx, "%s", name);
    if (!array_ok(ctx, read_attribute(ctx, group, array->id, &attributes[a]), array)) return false;
  }
  if (array->id != NC_GLOBAL) nc_inq_var_chunking(group, array->id, &storage, array->details->chunks);
  array->details->chunked = storage == NC_CHUNKED;
  array->details->attribute_count = count, array->details->attributes = attributes;
  return true;
}

static bool read_raw(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                     double *raw) {
  int group;
  return find_group(ctx, array, &group) &&
         array_ok(ctx, nc_get_vara_double(group, array->id, start, count, raw), array);
}

/* netCDF refuses to narrow an infinity, which may mark a masked value. */
static bool write_raw(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                      const double *raw) {
  int group;
  int64_t size = 1;
  if (!find_group(ctx, array, &group)) return false;
  if (array->type != NC_FLOAT) return array_ok(ctx, nc_put_vara_double(group, array->id, start, count, raw), array);
  for (int d = 0; d < array->rank; d++) size *= (int64_t)count[d];
  float *narrow = allocate(ctx, size, sizeof *narrow);
  for (int64_t i = 0; i < size; i++) narrow[i] = (float)raw[i];
  int status = nc_put_vara_float(group, array->id, start, count, narrow);
  release(narrow);
  return array_ok(ctx, status, array);
}

static const char *read_text(struct context *ctx, const struct array *array, const size_t *start) {
  enum { MOST_BYTES = 4096 };
  int group;
  char text[MOST_BYTES + 1] = "", *string = NULL;
  size_t count[MAX_DIMENSIONS];
  if (!find_group(ctx, array, &group)) return NULL;
  for (int d = 0; d < array->rank; d++)
    count[d] = d + 1 < array->rank ? 1 : (size_t)smaller((int64_t)array->lengths[d], MOST_BYTES);
  int status = array->type == NC_STRING ? nc_get_var1_string(group, array->id, start, &string)
                                        : nc_get_vara_text(group, array->id, start, count, text);
  if (string) snprintf(text, sizeof text, "%s", string);
  if (string) nc_free_string(1, &string);
  return array_ok(ctx, status, array) ? format(ctx, "%s", text) : NULL;
}

static bool read_characters(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                            char *text) {
  int group;
  return find_group(ctx, array, &group) && array_ok(ctx, nc_get_vara_text(group, array->id, start, count, text), array);
}

static const struct medium netcdf = {describe, read_raw, write_raw, read_text, read_characters};

void finish_array(struct context *ctx, const struct array *array) {
  int group;
  if (array->dataset->medium == &netcdf && details_of(ctx, array)->chunked && find_group(ctx, array, &group))
    nc_set_var_chunk_cache(group, array->id, 1 << 16, 1, 1);
}

/* ---- Listing ---- */

static int list_array(struct context *ctx, struct dataset *dataset, int group, const char *prefix, int id) {
  char name[NC_MAX_NAME + 1];
  nc_type type;
  int rank, dimensions[MAX_DIMENSIONS], status = nc_inq_var(group, id, name, &type, &rank, NULL, NULL);
  if (status != NC_NOERR || type > NC_STRING || rank > MAX_DIMENSIONS) return status;
  struct array *array = add_array_to(ctx, dataset, format(ctx, "%s%s", prefix, name), type, rank);
  array->id = id;
  status = nc_inq_vardimid(group, id, dimensions);
  for (int d = 0; d < rank && status == NC_NOERR; d++) {
    status = nc_inq_dim(group, dimensions[d], name, &array->lengths[d]);
    array->dimensions[d] = format(ctx, "%s", name);
  }
  return status;
}

static int list_group(struct context *ctx, struct dataset *dataset, int group, const char *prefix, int depth) {
  char name[NC_MAX_NAME + 1];
  int count = 0, status = nc_inq_nvars(group, &count);
  for (int id = 0; id < count && status == NC_NOERR; id++) status = list_array(ctx, dataset, group, prefix, id);
  if (status != NC_NOERR || depth == MOST_GROUP_DEPTH || nc_inq_grps(group, &count, NULL) != NC_NOERR) return status;
  int *groups = allocate(ctx, count, sizeof *groups);
  status = nc_inq_grps(group, NULL, groups);
  for (int g = 0; g < count && status == NC_NOERR; g++)
    if ((status = nc_inq_grpname(groups[g], name)) == NC_NOERR)
      status = list_group(ctx, dataset, groups[g], format(ctx, "%s%s/", prefix, name), depth + 1);
  return status;
}

static bool open_file(struct context *ctx, const char *path, const char *location, int mode,
                      const struct dataset **opened) {
  struct dataset *dataset = new_dataset(ctx, path, &netcdf);
  int id;
  dataset->location = location;
  if (!reach_file(ctx, dataset, mode, &id) || !check_whole(ctx, dataset, id) ||
      !netcdf_ok(ctx, list_group(ctx, dataset, id, "", 0), path))
    return false;
  enter_dataset(ctx, dataset);
  *opened = dataset;
  return true;
}

bool open_dataset(struct context *ctx, const char *path, const struct dataset **dataset) {
  if ((*dataset = known_dataset(ctx, path))) return true;
  if (!check_regular_file(ctx, path)) return false;
  const char *real = real_path(ctx, path); /* netCDF would take some relative paths for URLs */
  return open_file(ctx, path, real ? real : "/", NC_NOWRITE, dataset);
}

bool open_copy(struct context *ctx, const char *path, const char *location, const struct dataset **copy) {
  return open_file(ctx, path, location, NC_WRITE, copy);
}

bool close_copy(struct context *ctx, const struct dataset *copy, bool ok) {
  struct open_file *file = ctx->open_files->items;
  while (file < ctx->open_files->items + MOST_OPEN - 1 && file->dataset != copy) file++;
  if (file->dataset != copy) return fail(ctx, "%s was closed too soon", copy->path);
  file->dataset = NULL;
  int status = nc_close(file->id);
  return ok && netcdf_ok(ctx, status, copy->path);
}
