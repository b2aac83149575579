#include "output/restart.h"

#include <math.h>

#include "config/settings.h"
#include "dataset/encoding.h"
#include "dataset/netcdf_file.h"
#include "output/copies.h"
#include "output/gather.h"

enum { MOST_WRITERS = 16 }; /* a rank sends a slab to each at once */

/* A variable, and its array in the file in hand. */
struct rewriting {
  const struct variable *variable;
  double lower, upper;
  double *ranges; /* for each file: the negative of its least analysed value, and its greatest */
  int64_t repacked_files;

  const struct array *array;
  struct encoding before, after;
  bool *ok, repacked;
};

static double new_raw(const struct rewriting *file, double raw, double value) {
  if (isnan(value)) {
    value = file->repacked ? decode(&file->before, raw) : NAN; /* land that only a mask marks */
    if (isnan(value)) return raw;
  }
  return encode_within(&file->after, value, file->lower, file->upper);
}

static void store_slab(struct context *ctx, void *destination, const struct slab *slab, const double *values) {
  struct rewriting *file = destination;
  const struct array *array = file->array;
  if (!*file->ok) return;
  const struct medium *medium = array->dataset->medium;
  double *raw = are_their_own_raw(&file->after, slab->size, values) ? NULL : allocate(ctx, slab->size, sizeof *raw);
  if (raw) *file->ok = medium->read(ctx, array, slab->file_start, slab->file_count, raw);
  for (int64_t i = 0; raw && i < slab->size; i++) raw[i] = new_raw(file, raw[i], values[i]);
  *file->ok = *file->ok && medium->write(ctx, array, slab->file_start, slab->file_count, raw ? raw : values);
  release(raw);
}

static bool has_other_times(const struct storage *storage) {
  return storage->time >= 0 && storage->array->lengths[storage->time] > 1;
}

/* Gives packed integers a scale and an offset that hold the analysis, where that changes the meaning of nothing else.
 */
static bool fit_range(struct context *ctx, double low, double high, struct rewriting *file) {
  const struct array *array = file->array;
  if (low > high || (can_encode(&file->after, low) && can_encode(&file->after, high))) return true;
  double beyond = can_encode(&file->after, low) ? high : low;
  const struct attribute *scale = find_attribute(ctx, array, "scale_factor");
  if (scale && array->dataset->location && file->before.integer && !file->before.has_valid_range &&
      !has_other_times(file->variable->storage) && isfinite(high - low)) {
    widen_packing(&file->after, low, high, scale->type == NC_FLOAT);
    file->repacked = can_encode(&file->after, low) && can_encode(&file->after, high);
  }
  return file->repacked ||
         fail(ctx, "%s: the analysis of %s reaches %.9g, beyond the range that the file %s; set %s, or widen the range",
              array->path, array->name, beyond, file->before.has_valid_range ? "declares valid" : "can store",
              variable_key(ctx, array->name, beyond == low ? "Lower Bound" : "Upper Bound"));
}

static bool put_numbers(struct context *ctx, const struct array *array, const char *name, nc_type type, int count,
                        const double *numbers) {
  type = type == NC_FLOAT ? NC_FLOAT : NC_DOUBLE;
  return change_attribute(ctx, array, &(struct attribute){name, NULL, type, count, numbers});
}

/* Where the file holds values that are not in the state, the range can only widen. */
static bool update_actual_range(struct context *ctx, const struct rewriting *file, double low, double high) {
  const struct attribute *old = find_attribute(ctx, file->array, "actual_range");
  const struct storage *storage = file->variable->storage;
  if (!old || old->count != 2 || low > high) return true;
  double range[2] = {decode(&file->after, new_raw(file, 0, low)), decode(&file->after, new_raw(file, 0, high))};
  if (has_other_times(storage) || storage->tile_count > 1 || file->variable->has_mask)
    range[0] = fmin(range[0], old->numbers[0]), range[1] = fmax(range[1], old->numbers[1]);
  return put_numbers(ctx, file->array, "actual_range", old->type, 2, range);
}

/* A model would refuse a checksum that no longer fits, but starts without one. */
static bool update_attributes(struct context *ctx, const struct rewriting *file, double low, double high) {
  const struct array *array = file->array;
  bool checksum = find_attribute(ctx, array, "checksum") != NULL;
  if (!array->dataset->location || !(checksum || file->repacked || find_attribute(ctx, array, "actual_range")))
    return true;
  nc_type type = file->repacked ? find_attribute(ctx, array, "scale_factor")->type : NC_DOUBLE;
  return (!checksum || change_attribute(ctx, array, &(struct attribute){"checksum"})) &&
         update_actual_range(ctx, file, low, high) &&
         (!file->repacked || (put_numbers(ctx, array, "scale_factor", type, 1, &file->after.scale) &&
                              put_numbers(ctx, array, "add_offset", type, 1, &file->after.offset)));
}

static bool prepare_arrays(struct context *ctx, const struct dataset *dataset, int64_t member_file,
                           struct rewriting *files, int64_t count) {
  for (struct rewriting *file = files; file < files + count; file++) {
    const struct array *first = file->variable->storage->array;
    const double *range = file->ranges + 2 * member_file;
    file->repacked = false;
    if (!(file->array = find_array(dataset, first->name)) || !same_shape(file->array, first))
      return fail(ctx, "%s: the input changed during the run", dataset->path);
    if (!read_encoding(ctx, file->array, &file->before)) return false;
    file->after = file->before;
    if (!fit_range(ctx, -range[0], range[1], file) || !update_attributes(ctx, file, -range[0], range[1])) return false;
    file->repacked_files += file->repacked;
  }
  return true;
}

#define WIDEN_RANGE(type, values, count, range)                                                                     \
  do {                                                                                                              \
    enum { LANES = 16 };                                                                                            \
    type low[LANES], high[LANES];                                                                                   \
    for (int l = 0; l < LANES; l++) low[l] = INFINITY, high[l] = -INFINITY;                                         \
    for (int64_t i = 0; i < (count); i += LANES)                                                                    \
      for (int l = 0, lanes = (int)smaller(LANES, (count)-i); l < lanes; l++) {                                     \
        type value = (values)[i + l];                                                                               \
        low[l] = value < low[l] ? value : low[l], high[l] = value > high[l] ? value : high[l];                      \
      }                                                                                                             \
    for (int l = 0; l < LANES; l++) (range)[0] = fmax((range)[0], -low[l]), (range)[1] = fmax((range)[1], high[l]); \
  } while (0)

static double *find_ranges(struct context *ctx, const struct variable *variable) {
  const struct field state = variable->state;
  int64_t files = variable->storage->file_count, size = state.members / files * state.levels * state.count;
  double *ranges = allocate(ctx, 2 * files, sizeof *ranges);
  for (int64_t f = 0; f < files; f++) {
    ranges[2 * f] = ranges[2 * f + 1] = -INFINITY;
    if (state.element == KAIROS_FLOAT)
      WIDEN_RANGE(float, (const float *)state.data + f * size, size, ranges + 2 * f);
    else
      WIDEN_RANGE(double, (const double *)state.data + f * size, size, ranges + 2 * f);
  }
  greatest_over_ranks(ctx, ranges, 2 * files);
  return ranges;
}

static bool open_result(struct context *ctx, const struct ensemble *ensemble, const struct staging *staging,
                        const struct dataset **dataset) {
  int64_t f = 0;
  if (!staging) return true;
  while (ensemble->files.items[f].dataset != *dataset) f++;
  const char *result = staging->results.items[f];
  return open_copy(ctx, format(ctx, "%s/%s", staging->directory, result), staged_path(ctx, staging, result), dataset);
}

/* One tile of several members, each of whose files has a rank to write it. */
static bool write_files(struct context *ctx, const struct ensemble *ensemble, const struct staging *staging,
                        int64_t holder, int writers, struct rewriting *files, int64_t count) {
  const struct storage *storage = files->variable->storage;
  const struct dataset *dataset =
      ctx->rank < writers ? storage->arrays[holder + ctx->rank * storage->tile_count]->dataset : NULL;
  bool open = dataset && open_result(ctx, ensemble, staging, &dataset);
  bool ok = !dataset || (open && prepare_arrays(ctx, dataset, holder / storage->tile_count + ctx->rank, files, count));
  for (struct rewriting *file = files; file < files + count; file++) {
    file->ok = &ok;
    for (int64_t part = 0; part < part_count(file->variable); part++) {
      struct slabs slabs = slabs_of(file->variable, holder, part);
      gather_field(ctx, &file->variable->state, &slabs, writers, store_slab, file);
    }
    if (dataset && ok) finish_array(ctx, file->array);
    file->ok = NULL;
  }
  const char *location = open && staging ? dataset->location : NULL;
  if (location && (ok = close_copy(ctx, dataset, ok))) start_flush(location);
  return agree(ctx, ok);
}

static bool share_files(const struct variable *a, const struct variable *b) {
  const struct storage *first = a->storage, *second = b->storage;
  if (first->file_count != second->file_count || first->tile_count != second->tile_count) return false;
  for (int64_t h = 0; h < first->file_count * first->tile_count; h++)
    if (first->arrays[h]->dataset != second->arrays[h]->dataset) return false;
  return true;
}

static bool write_variables(struct context *ctx, const struct ensemble *ensemble, const struct staging *staging,
                            struct rewriting *files, int64_t count) {
  const struct storage *storage = files->variable->storage;
  int64_t step = smaller(ctx->ranks, MOST_WRITERS);
  for (int64_t first = 0; first < storage->file_count; first += step) {
    show_progress(ctx, first, storage->file_count);
    for (int64_t t = 0; t < storage->tile_count; t++)
      if (!write_files(ctx, ensemble, staging, first * storage->tile_count + t,
                       (int)smaller(step, storage->file_count - first), files, count))
        return false;
  }
  for (struct rewriting *file = files; file < files + count; file++) {
    sum_over_ranks(ctx, &file->repacked_files, 1);
    if (file->repacked_files)
      warn(ctx,
           "the analysis of %s goes beyond its packed range, so it has a new scale_factor and add_offset in %lld of "
           "%lld files",
           file->variable->name, (long long)file->repacked_files, (long long)storage->file_count * storage->tile_count);
  }
  return true;
}

bool write_members(struct context *ctx, const struct ensemble *ensemble, const struct staging *staging) {
  bool *written = allocate(ctx, ensemble->variable_count, sizeof *written);
  if (staging && !finish_copies(ctx, staging)) return false;
  struct rewriting *files = allocate(ctx, ensemble->variable_count, sizeof *files);
  for (int64_t first = 0; first < ensemble->variable_count; first++) {
    int64_t count = 0;
    for (int64_t v = first; v < ensemble->variable_count && !(count == 0 && v > first); v++) {
      const struct variable *variable = ensemble->variables[v];
      if (written[v] || variable->use < FOLLOWER || (count && !share_files(files->variable, variable))) continue;
      written[v] = true;
      files[count++] = (struct rewriting){
          variable,
          setting_number(ensemble->config->settings, variable_key(ctx, variable->name, "Lower Bound"), -INFINITY),
          setting_number(ensemble->config->settings, variable_key(ctx, variable->name, "Upper Bound"), INFINITY),
          find_ranges(ctx, variable)};
    }
    if (count && !write_variables(ctx, ensemble, staging, files, count)) return false;
  }
  return true;
}
