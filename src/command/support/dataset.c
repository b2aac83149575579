#include "command/support/dataset.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "command/support/paths.h"
#include "command/support/ranks.h"

bool netcdf_ok(int status, const char *path) { return status == NC_NOERR || fail("%s: %s", path, nc_strerror(status)); }

bool array_ok(int status, const struct array *array) {
  return status == NC_NOERR || fail("%s: variable %s: %s", array->path, array->name, nc_strerror(status));
}

bool is_netcdf(const char *path) {
  unsigned char magic[4] = {0};
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  size_t read = fread(magic, 1, sizeof magic, file);
  fclose(file);
  return read == sizeof magic && (memcmp(magic, "\211HDF", 4) == 0 || (memcmp(magic, "CDF", 3) == 0 && magic[3] <= 5));
}

/* ---- The least size of a classic file. A `word`, which holds a count, has 4 bytes, or 8 in CDF-5. ---- */

static double padded(double bytes) { return 4 * ceil(bytes / 4); }

static double type_bytes(int file, nc_type type) {
  size_t bytes = 0;
  nc_inq_type(file, type, NULL, &bytes);
  return (double)bytes;
}

static double attribute_bytes(int file, int id, int word) {
  double bytes = 4 + word;
  char name[NC_MAX_NAME + 1];
  nc_type type;
  size_t length;
  for (int a = 0; nc_inq_attname(file, id, a, name) == NC_NOERR; a++)
    if (nc_inq_att(file, id, name, &type, &length) == NC_NOERR)
      bytes += 2 * word + 4 + padded(strlen(name)) + padded(length * type_bytes(file, type));
  return bytes;
}

static double least_classic_size(int file, int kind) {
  int word = kind == NC_FORMAT_CDF5 ? 8 : 4, offset = kind == NC_FORMAT_CLASSIC ? 4 : 8;
  double bytes = 12 + 3 * word + attribute_bytes(file, NC_GLOBAL, word);
  char name[NC_MAX_NAME + 1];
  for (int d = 0; nc_inq_dimname(file, d, name) == NC_NOERR; d++) bytes += 2 * word + padded(strlen(name));
  nc_type type;
  int rank, dimensions[NC_MAX_VAR_DIMS];
  for (int id = 0; nc_inq_var(file, id, name, &type, &rank, NULL, NULL) == NC_NOERR && rank <= NC_MAX_VAR_DIMS; id++) {
    double data = type_bytes(file, type);
    nc_inq_vardimid(file, id, dimensions);
    for (int d = 0; d < rank; d++) {
      size_t length = 0;
      nc_inq_dimlen(file, dimensions[d], &length);
      data *= (double)length;
    }
    bytes += (3 + rank) * word + 4 + offset + padded(strlen(name)) + attribute_bytes(file, id, word) + data;
  }
  return bytes;
}

static bool check_whole(struct dataset dataset) {
  int kind;
  struct stat status;
  if (!netcdf_ok(nc_inq_format(dataset.id, &kind), dataset.path)) return false;
  if (kind == NC_FORMAT_NETCDF4 || kind == NC_FORMAT_NETCDF4_CLASSIC) return true;
  if (stat(dataset.path, &status) != 0) return fail_on_file(dataset.path, "read");
  double least = least_classic_size(dataset.id, kind);
  return (double)status.st_size >= least || fail("%s is cut short: it has %.0f bytes, and its header promises %.0f",
                                                 dataset.path, (double)status.st_size, least);
}

bool open_dataset(const char *path, struct dataset *dataset) {
  *dataset = (struct dataset){path, -1};
  if (!check_regular_file(path)) return false;
  /* netCDF would take some relative paths for URLs. */
  const char *real = real_path(path);
  int status = nc_open(real ? real : "/", NC_NOWRITE, &dataset->id);
  if (status != NC_NOERR) return fail("%s: not a NetCDF file, or a damaged one (%s)", path, nc_strerror(status));
  return check_whole(*dataset) || close_dataset(*dataset, false);
}

bool close_dataset(struct dataset dataset, bool ok) {
  int status = nc_close(dataset.id);
  return ok && netcdf_ok(status, dataset.path);
}

static bool find_group(int file, const char *name, int *group) {
  *group = file;
  char *rest = format("%s", name);
  /* A classic file answers to any group's name with itself. */
  for (const char *part; (part = strsep(&rest, "/"));)
    if (*part && (nc_inq_grp_ncid(*group, part, group) != NC_NOERR || *group == file)) return false;
  return true;
}

bool find_array(struct dataset dataset, const char *name, struct array *array) {
  const char *slash = strrchr(name, '/');
  struct array found = {.path = dataset.path, .name = name, .file = dataset.id, .group = dataset.id};
  int dimensions[MAX_DIMENSIONS];
  if ((slash && !find_group(dataset.id, format("%.*s", (int)(slash - name), name), &found.group)) ||
      nc_inq_varid(found.group, slash ? slash + 1 : name, &found.id) != NC_NOERR ||
      nc_inq_var(found.group, found.id, NULL, &found.type, &found.rank, NULL, NULL) != NC_NOERR ||
      found.type == NC_CHAR || found.type >= NC_STRING || found.rank > MAX_DIMENSIONS ||
      nc_inq_vardimid(found.group, found.id, dimensions) != NC_NOERR)
    return false;
  for (int d = 0; d < found.rank; d++) {
    char dimension[NC_MAX_NAME + 1];
    if (nc_inq_dim(found.group, dimensions[d], dimension, &found.lengths[d]) != NC_NOERR) return false;
    found.dimensions[d] = format("%s", dimension);
  }
  *array = found;
  return true;
}

bool find_beside(const struct array *array, const char *name, struct array *found) {
  struct dataset dataset = {array->path, array->file};
  for (int end = (int)strlen(array->name); end > 0 && name[0] != '/'; end--)
    if (array->name[end - 1] == '/' && find_array(dataset, format("%.*s%s", end, array->name, name), found))
      return true;
  return find_array(dataset, name, found);
}

struct names array_names(struct dataset dataset, const char *group) {
  struct names names = {0};
  int id;
  char name[NC_MAX_NAME + 1];
  struct array array;
  if (!find_group(dataset.id, group, &id)) return names;
  for (int v = 0; nc_inq_varname(id, v, name) == NC_NOERR; v++)
    if (find_array(dataset, format("%s%s%s", group, *group ? "/" : "", name), &array)) add_name(&names, array.name);
  return names;
}

const char *text_attribute(const struct array *array, const char *name) {
  nc_type type;
  size_t length;
  char *text = NULL, *string;
  if (nc_inq_att(array->group, array->id, name, &type, &length) != NC_NOERR) return NULL;
  if (type == NC_CHAR) {
    text = lasting((int64_t)length + 1, 1);
    nc_get_att_text(array->group, array->id, name, text);
  } else if (type == NC_STRING && length == 1 &&
             nc_get_att_string(array->group, array->id, name, &string) == NC_NOERR) {
    text = format("%s", string ? string : "");
    nc_free_string(1, &string);
  }
  text = text ? trim(text) : NULL;
  return text && *text ? text : NULL;
}

const char *shape_text(const struct array *array) {
  const char *text = "";
  for (int d = 0; d < array->rank; d++)
    text = format("%s%s%s=%zu", text, d ? ", " : "", array->dimensions[d], array->lengths[d]);
  return format("(%s)", text);
}

int find_dimension(const struct array *array, const char *name) {
  for (int d = 0; d < array->rank; d++)
    if (same_text(array->dimensions[d], name)) return d;
  return -1;
}
