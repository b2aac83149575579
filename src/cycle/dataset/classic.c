#include "dataset/classic.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/paths.h"

/* netCDF does not say where a variable begins, so this walks the header, which netCDF has found to be sound. */
struct header {
  FILE *file;
  int word, offset; /* the bytes of a count, and of a place in the file */
};

static double take(struct header header, int bytes) {
  double number = 0;
  for (int c; bytes > 0 && (c = getc(header.file)) != EOF; bytes--) number = 256 * number + c;
  return number;
}

static double padded(double bytes) { return 4 * ceil(bytes / 4); }

static void skip(struct header header, double bytes) {
  fseeko(header.file, (off_t)fmin(padded(bytes), 1e18), SEEK_CUR);
}

static double type_bytes(int id, nc_type type) {
  size_t bytes = 0;
  nc_inq_type(id, type, NULL, &bytes);
  return (double)bytes;
}

/* Skips the list's tag. */
static int64_t take_list(struct header header) {
  return take(header, 4), (int64_t)fmin(take(header, header.word), 1e9);
}

static void skip_attributes(struct header header, int id) {
  for (int64_t a = take_list(header); a > 0 && !feof(header.file); a--) {
    skip(header, take(header, header.word));
    double size = type_bytes(id, (nc_type)fmin(take(header, 4), NC_STRING));
    skip(header, size * take(header, header.word));
  }
}

/* Of one record, if the variable has them. */
static double take_variable_bytes(struct header header, int id, bool *in_records) {
  int unlimited = -1;
  double values = 1;
  nc_inq_unlimdim(id, &unlimited);
  skip(header, take(header, header.word));
  for (int64_t d = (int64_t)fmin(take(header, header.word), NC_MAX_VAR_DIMS); d > 0; d--) {
    int dimension = (int)fmin(take(header, header.word), INT32_MAX);
    size_t length = 1;
    if (dimension != unlimited) nc_inq_dimlen(id, dimension, &length);
    *in_records |= dimension == unlimited;
    values *= (double)length;
  }
  skip_attributes(header, id);
  return values * type_bytes(id, (nc_type)fmin(take(header, 4), NC_STRING));
}

/* Where the last value ends. */
static double promised_size(struct header header, int id) {
  take(header, 4);
  double records = take(header, header.word), end = 0, first_record_end = 0, record = 0, lone_record = 0;
  for (int64_t d = take_list(header); d > 0 && !feof(header.file); d--) {
    skip(header, take(header, header.word));
    take(header, header.word);
  }
  skip_attributes(header, id);
  for (int64_t v = take_list(header); v > 0 && !feof(header.file); v--) {
    bool in_records = false;
    double bytes = take_variable_bytes(header, id, &in_records);
    take(header, header.word);
    double *last = in_records ? &first_record_end : &end;
    *last = fmax(*last, take(header, header.offset) + bytes);
    if (in_records) lone_record = record == 0 ? bytes : 0, record += padded(bytes);
  }
  if (feof(header.file)) return INFINITY;
  return records > 0 ? fmax(end, first_record_end + (records - 1) * (lone_record > 0 ? lone_record : record)) : end;
}

bool check_whole(struct context *ctx, const struct dataset *dataset, int id) {
  int kind = NC_FORMAT_NETCDF4;
  struct stat status;
  nc_inq_format(id, &kind);
  if (kind == NC_FORMAT_NETCDF4 || kind == NC_FORMAT_NETCDF4_CLASSIC) return true;
  struct header header = {NULL, kind == NC_FORMAT_CDF5 ? 8 : 4, kind == NC_FORMAT_CLASSIC ? 4 : 8};
  if (stat(dataset->location, &status) != 0 || !(header.file = fopen(dataset->location, "rb")))
    return fail_on_file(ctx, dataset->path, "read");
  double least = promised_size(header, id);
  fclose(header.file);
  return (double)status.st_size >= least ||
         fail(ctx, "%s is cut short: it has %.0f bytes, and its header promises %.0f", dataset->path,
              (double)status.st_size, least);
}
