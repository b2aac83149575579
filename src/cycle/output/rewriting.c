/* Encodes an analysis for one array, and keeps the array's attributes true. */
#include "output/rewriting.h"

#include <math.h>

#include "config/config.h"
#include "state/files/storage.h"

/* ---- Values ---- */

/* Where the analysis is masked, the array keeps what it had. */
static double new_raw(const struct rewriting *rewriting, double raw, double value) {
  if (isnan(value) && rewriting->source->holds_increments && !isnan(decode(&rewriting->before, raw))) value = 0;
  if (isnan(value)) {
    value = rewriting->is_repacked ? decode(&rewriting->before, raw) : NAN; /* land that only a mask marks */
    if (isnan(value)) return raw;
  }
  return encode_within(&rewriting->after, value, rewriting->source->lower, rewriting->source->upper);
}

void rewrite_values(const void *rewriting, int64_t count, const double *values, double *raw) {
  const struct rewriting *own = rewriting;
  bool are_plain = are_their_own_raw(&own->after, count, values);
  for (int64_t i = 0; i < count; i++) raw[i] = are_plain ? values[i] : new_raw(own, raw[i], values[i]);
}

static bool rewrite_any(struct context *ctx, const struct rewriting *rewriting, const struct slab *slab,
                        const struct field *values) {
  const struct array *array = rewriting->array;
  if (values->element == KAIROS_DOUBLE && are_their_own_raw(&rewriting->after, slab->size, values->data))
    return write_doubles(ctx, array, slab->file_start, slab->file_count, values->data);

  double *raw = allocate(ctx, slab->size, sizeof *raw);
  if (!read_doubles(ctx, array, slab->file_start, slab->file_count, raw)) return false;
  for (int64_t i = 0; i < slab->size; i++) raw[i] = new_raw(rewriting, raw[i], field_value(values, i));
  bool ok = write_doubles(ctx, array, slab->file_start, slab->file_count, raw);
  release(raw);
  return ok;
}

/* Most fields are floats that are stored as they are, apart from their land. */
static bool rewrite_floats(struct context *ctx, const struct rewriting *rewriting, const struct slab *slab,
                           const struct field *values) {
  const struct array *array = rewriting->array;
  const float *analysis = values->data;
  if (are_floats_their_own_raw(&rewriting->after, slab->size, analysis))
    return write_floats(ctx, array, slab->file_start, slab->file_count, analysis);

  /* The test needs a value in each place, so the land borrows one. */
  float *raw = allocate(ctx, slab->size, sizeof *raw);
  float borrowed = NAN;
  for (int64_t i = 0; i < slab->size && isnan(borrowed); i++) borrowed = analysis[i];
  for (int64_t i = 0; i < slab->size; i++) raw[i] = isnan(analysis[i]) ? borrowed : analysis[i];
  if (!are_floats_their_own_raw(&rewriting->after, slab->size, raw)) {
    release(raw);
    return isnan(borrowed) || rewrite_any(ctx, rewriting, slab, values);
  }

  if (!read_floats(ctx, array, slab->file_start, slab->file_count, raw)) return false;
  for (int64_t i = 0; i < slab->size; i++) raw[i] = isnan(analysis[i]) ? raw[i] : analysis[i];
  bool ok = write_floats(ctx, array, slab->file_start, slab->file_count, raw);
  release(raw);
  return ok;
}

void rewrite_slab(struct context *ctx, void *destination, const struct slab *slab, const struct field *values) {
  struct rewriting *rewriting = destination;
  if (!rewriting->ok) return;
  bool are_floats = values->element == KAIROS_FLOAT && rewriting->after.type == NC_FLOAT && !rewriting->after.packed;
  are_floats &= !rewriting->source->holds_increments;
  rewriting->ok = are_floats ? rewrite_floats(ctx, rewriting, slab, values) : rewrite_any(ctx, rewriting, slab, values);
}

/* ---- Attributes ---- */

static bool has_other_times(const struct storage *storage) {
  return storage->time >= 0 && storage->array->lengths[storage->time] > 1;
}

/* Gives packed integers a scale and an offset that hold the analysis, where that changes the meaning of nothing else.
 */
static bool fit_range(struct context *ctx, struct extremes range, struct rewriting *rewriting) {
  const struct array *array = rewriting->array;
  struct encoding *after = &rewriting->after;
  if (!range.count || (can_encode(after, range.least) && can_encode(after, range.greatest))) return true;
  double beyond = can_encode(after, range.least) ? range.greatest : range.least;

  const struct attribute *scale = find_attribute(ctx, array, "scale_factor");
  bool is_packed_file = scale && array->dataset->location && rewriting->before.integer;
  if (is_packed_file && !rewriting->after.has_valid_range && !has_other_times(rewriting->source->variable->storage) &&
      isfinite(range.greatest - range.least)) {
    widen_packing(after, range.least, range.greatest, scale->type == NC_FLOAT);
    rewriting->is_repacked = can_encode(after, range.least) && can_encode(after, range.greatest);
  }
  return rewriting->is_repacked ||
         fail(ctx, "%s: the analysis of %s reaches %.9g, beyond the range that the file %s; set %s, or widen the range",
              array->path, array->name, beyond, rewriting->after.has_valid_range ? "declares valid" : "can store",
              variable_key(ctx, array->name, beyond == range.least ? "Lower Bound" : "Upper Bound"));
}

static bool put_numbers(struct context *ctx, const struct array *array, const char *name, nc_type type, int count,
                        const double *numbers) {
  type = type == NC_FLOAT ? NC_FLOAT : NC_DOUBLE;
  return change_attribute(ctx, array, &(struct attribute){name, NULL, type, count, numbers});
}

static bool update_actual_range(struct context *ctx, const struct rewriting *rewriting, struct extremes range) {
  const struct attribute *old = find_attribute(ctx, rewriting->array, "actual_range");
  if (!old || old->count != 2 || !range.count) return true;
  double ends[2] = {decode(&rewriting->after, new_raw(rewriting, 0, range.least)),
                    decode(&rewriting->after, new_raw(rewriting, 0, range.greatest))};

  /* Where the file holds values that are not in the state, the range can only widen. */
  const struct storage *storage = rewriting->source->variable->storage;
  if (has_other_times(storage) || storage->tile_count > 1 || rewriting->source->has_mask) {
    ends[0] = fmin(ends[0], old->numbers[0]);
    ends[1] = fmax(ends[1], old->numbers[1]);
  }
  return put_numbers(ctx, rewriting->array, "actual_range", old->type, 2, ends);
}

static bool remove_ranges(struct context *ctx, const struct array *array) {
  static const char *const names[] = {"actual_range", "valid_range", "valid_min", "valid_max"};
  for (int n = 0; n < LENGTH(names); n++)
    if (find_attribute(ctx, array, names[n]) && !change_attribute(ctx, array, &(struct attribute){names[n]}))
      return false;
  return true;
}

static bool update_attributes(struct context *ctx, const struct rewriting *rewriting, struct extremes range) {
  const struct array *array = rewriting->array;
  if (!array->dataset->location) return true;

  /* A model would refuse a checksum that no longer fits, but starts without one. */
  if (find_attribute(ctx, array, "checksum") && !change_attribute(ctx, array, &(struct attribute){"checksum"}))
    return false;
  if (!(rewriting->source->holds_increments ? remove_ranges(ctx, array) : update_actual_range(ctx, rewriting, range)))
    return false;
  if (!rewriting->is_repacked) return true;
  nc_type type = find_attribute(ctx, array, "scale_factor")->type;
  return put_numbers(ctx, array, "scale_factor", type, 1, &rewriting->after.scale) &&
         put_numbers(ctx, array, "add_offset", type, 1, &rewriting->after.offset);
}

static struct extremes range_in_file(const struct written_variable *source, int64_t file) {
  const struct store *store = source->store;
  int64_t members = store->members / source->variable->storage->file_count;
  struct extremes both[2] = {joined_extremes(NULL, 0)};
  for (int64_t level = 0; level < store->levels; level++) {
    both[1] = joined_extremes(source->extremes + level * store->members + file * members, members);
    both[0] = joined_extremes(both, 2);
  }
  return both[0];
}

bool begin_rewriting(struct context *ctx, const struct written_variable *source, const struct dataset *dataset,
                     int64_t file, struct rewriting *rewriting) {
  const struct array *first = source->variable->storage->array;
  *rewriting = (struct rewriting){source, find_array(dataset, first->name), .ok = true};
  if (!rewriting->array || !same_shape(rewriting->array, first))
    return fail(ctx, "%s: the input changed during the run", dataset->path);
  if (!read_encoding(ctx, rewriting->array, &rewriting->before)) return false;
  rewriting->after = rewriting->before;
  if (source->holds_increments) forget_valid_range(&rewriting->after);

  struct extremes range = range_in_file(source, file);
  return fit_range(ctx, range, rewriting) && update_attributes(ctx, rewriting, range);
}
