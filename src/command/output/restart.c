/* Each of the ensemble's files is copied and its analysed values are replaced, so all else stays as the model left it.
 */
#include <math.h>
#include <stdlib.h>

#include "command/output/gather.h"
#include "command/output/output.h"
#include "command/support/encoding.h"
#include "command/support/progress.h"
#include "command/support/ranks.h"

enum { MOST_WRITERS = 16 }; /* a rank sends a tile to each at once */

struct rewriting {
  struct array array;
  struct encoding before, after;
  bool ok, repacked;
  double *raw;
};

static double new_raw(const struct rewriting *file, double raw, double value) {
  if (isnan(value)) {
    value = file->repacked ? decode(&file->before, raw) : NAN; /* land that only a mask marks */
    if (isnan(value)) return raw;
  }
  return encode(&file->after, value);
}

/* netCDF refuses to narrow an infinity, which may mark a masked value. */
static int put_tile(const struct array *array, const struct tile *tile, const double *raw) {
  if (array->type != NC_FLOAT)
    return nc_put_vara_double(array->group, array->id, tile->slab_start, tile->slab_count, raw);
  float *narrow = allocate(tile->size, sizeof *narrow);
  for (int64_t i = 0; i < tile->size; i++) narrow[i] = (float)raw[i];
  int status = nc_put_vara_float(array->group, array->id, tile->slab_start, tile->slab_count, narrow);
  free(narrow);
  return status;
}

static void store_tile(void *context, const struct tile *tile, const double *values) {
  struct rewriting *file = context;
  const struct array *array = &file->array;
  file->ok =
      file->ok &&
      array_ok(nc_get_vara_double(array->group, array->id, tile->slab_start, tile->slab_count, file->raw), array);
  if (!file->ok) return;
  for (int64_t i = 0; i < tile->size; i++) file->raw[i] = new_raw(file, file->raw[i], values[i]);
  file->ok = array_ok(put_tile(array, tile, file->raw), array);
}

/* Gives packed integers a scale and an offset that hold the analysis, where that changes the meaning of nothing else.
 */
static bool fit_range(const struct variable *variable, double low, double high, struct rewriting *file) {
  const struct array *array = &file->array;
  if (low > high || (can_encode(&file->after, low) && can_encode(&file->after, high))) return true;
  double beyond = can_encode(&file->after, low) ? high : low;
  bool other_times = variable->time >= 0 && array->lengths[variable->time] > 1;
  nc_type type = NC_DOUBLE;
  if (nc_inq_atttype(array->group, array->id, "scale_factor", &type) == NC_NOERR && file->before.integer &&
      !file->before.has_valid_range && !other_times && isfinite(high - low)) {
    type = type == NC_FLOAT ? NC_FLOAT : NC_DOUBLE;
    widen_packing(&file->after, low, high, type == NC_FLOAT);
    file->repacked = can_encode(&file->after, low) && can_encode(&file->after, high);
  }
  if (!file->repacked)
    return fail("%s: the analysis of %s reaches %.9g, beyond the range that the file %s; set %s, or widen the range",
                array->path, array->name, beyond, file->before.has_valid_range ? "declares valid" : "can store",
                variable_key(array->name, beyond == low ? "Lower Bound" : "Upper Bound"));
  return array_ok(nc_put_att_double(array->group, array->id, "scale_factor", type, 1, &file->after.scale), array) &&
         array_ok(nc_put_att_double(array->group, array->id, "add_offset", type, 1, &file->after.offset), array);
}

static bool prepare_array(const struct variable *variable, struct dataset dataset, const double range[2],
                          struct rewriting *file) {
  const struct array *array = &file->array;
  if (!find_array(dataset, variable->name, &file->array) || !same_text(shape_text(array), shape_text(&variable->array)))
    return fail("%s: the input changed during the run", dataset.path);
  if (!read_encoding(array, &file->before) || !array_ok(nc_redef(dataset.id), array)) return false;
  file->after = file->before;
  int status = nc_del_att(array->group, array->id, "checksum");
  return (status == NC_ENOTATT || array_ok(status, array)) && fit_range(variable, -range[0], range[1], file) &&
         array_ok(nc_enddef(dataset.id), array);
}

/* For each file: the negative of its least analysed value, and its greatest. */
static double *find_ranges(const struct variable *variable) {
  const struct field *state = &variable->state;
  int64_t size = variable->tiling.extent[MEMBER] * state->levels * state->count;
  double *ranges = lasting(2 * variable->files.count, sizeof *ranges);
  for (int64_t f = 0; f < variable->files.count; f++) {
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = f * size; i < (f + 1) * size; i++) {
      double value = field_value(state, i);
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
    ranges[2 * f] = -low;
    ranges[2 * f + 1] = high;
  }
  MPI_Allreduce(MPI_IN_PLACE, ranges, 2 * (int)variable->files.count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return ranges;
}

static const char *result_of(const struct ensemble *ensemble, const struct staging *staging, const char *path) {
  int64_t f = 0;
  while (ensemble->files[f].path != path) f++;
  return staging->results.items[f];
}

static bool write_variable(const struct ensemble *ensemble, const struct variable *variable,
                           const struct staging *staging) {
  const double *ranges = find_ranges(variable);
  int64_t repacked = 0, step = smaller(rank_count, MOST_WRITERS);
  for (int64_t first = 0; first < variable->files.count; first += step) {
    int writers = (int)smaller(step, variable->files.count - first);
    int64_t f = first + this_rank;
    struct rewriting file = {.ok = true};
    struct dataset dataset = {0};
    bool open = false;
    if (this_rank < writers) {
      const char *result = result_of(ensemble, staging, variable->files.items[f]);
      dataset.path = format("%s/%s", staging->directory, result);
      open = netcdf_ok(nc_open(staged_path(staging, result), NC_WRITE, &dataset.id), dataset.path);
      file.ok = open && prepare_array(variable, dataset, ranges + 2 * f, &file);
      file.raw = allocate(largest_tile(&variable->tiling), sizeof *file.raw);
    }
    gather_field(&variable->state, &variable->tiling, first * variable->tiling.extent[MEMBER], writers, store_tile,
                 &file);
    free(file.raw);
    repacked += file.repacked;
    if (!agree(open ? close_dataset(dataset, file.ok) : file.ok)) return false;
  }
  sum_over_ranks(&repacked, 1);
  if (repacked)
    warn(
        "the analysis of %s goes beyond its packed range, so it has a new scale_factor and add_offset in %lld of %lld "
        "files",
        variable->name, (long long)repacked, (long long)variable->files.count);
  return true;
}

bool write_members(const struct ensemble *ensemble, const struct staging *staging) {
  bool ok = true;
  for (int64_t f = this_rank; ok && f < ensemble->file_count; f += rank_count)
    if (!(ok = copy_to_stage(staging, ensemble->files[f].path, staging->results.items[f]))) place_failure(f);
  if (!agree(ok)) return false;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    show_progress(v, ensemble->variable_count);
    if (ensemble->variables[v]->analysed && !write_variable(ensemble, ensemble->variables[v], staging)) return false;
  }
  return true;
}
