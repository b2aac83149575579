#include "dataset/encoding.h"

#include <float.h>
#include <math.h>

/* 64-bit integers are valid as far as a double holds them exactly. Bytes have no default fill value. */
static const struct {
  double lowest, highest, fill;
} types[] = {[NC_BYTE] = {-128, 127, NAN},
             [NC_UBYTE] = {0, 255, NAN},
             [NC_SHORT] = {-32768, 32767, NC_FILL_SHORT},
             [NC_USHORT] = {0, 65535, NC_FILL_USHORT},
             [NC_INT] = {INT32_MIN, INT32_MAX, NC_FILL_INT},
             [NC_UINT] = {0, UINT32_MAX, NC_FILL_UINT},
             [NC_INT64] = {-0x1p52, 0x1p52, NAN},
             [NC_UINT64] = {0, 0x1p52, NAN},
             [NC_FLOAT] = {-FLT_MAX, FLT_MAX, NC_FILL_FLOAT},
             [NC_DOUBLE] = {-DBL_MAX, DBL_MAX, NC_FILL_DOUBLE}};

struct raw_numbers {
  size_t count; /* 0 if absent */
  bool real;
  double values[8];
};

static bool read_attribute(struct context *ctx, const struct array *array, const char *name, size_t most,
                           struct raw_numbers *numbers) {
  const struct attribute *attribute = find_attribute(ctx, array, name);
  *numbers = (struct raw_numbers){0};
  if (!attribute) return true;
  numbers->real = attribute->type == NC_FLOAT || attribute->type == NC_DOUBLE;
  numbers->count = attribute->text ? 1 : (size_t)attribute->count;
  for (int64_t i = 0; i < smaller(attribute->count, (int64_t)most); i++) numbers->values[i] = attribute->numbers[i];
  if (attribute->text ? parse_number(attribute->text, '.', numbers->values)
                      : attribute->numbers && numbers->count <= most)
    return true;
  return fail(ctx, "%s: variable %s: attribute %s must be numeric, with at most %zu values", array->path, array->name,
              name, most);
}

/* An attribute may be more precise than the array, as 1e20 is beside 1e20f. */
static double as_stored(const struct encoding *encoding, double raw) {
  if (encoding->type == NC_FLOAT && fabs(raw) <= FLT_MAX) return (float)raw;
  return raw < 0 ? raw + encoding->wrap : raw;
}

static bool is_missing(const struct encoding *encoding, double raw) {
  for (int i = 0; i < encoding->missing_count; i++)
    if (raw == encoding->missing[i]) return true;
  return false;
}

void add_missing_value(struct encoding *encoding, double raw) {
  double stored = as_stored(encoding, raw);
  if (!isnan(stored) && !is_missing(encoding, stored) && encoding->missing_count < LENGTH(encoding->missing))
    encoding->missing[encoding->missing_count++] = stored;
}

/* CF gives a valid range in raw numbers, but a range of reals on packed integers can only mean unpacked ones. */
static void limit_range(struct encoding *encoding, double limit, bool real, bool lower) {
  if (real && encoding->integer && encoding->packed) {
    limit = round((limit - encoding->offset) / encoding->scale);
    lower = lower == (encoding->scale > 0);
  } else {
    limit = as_stored(encoding, limit);
  }
  if (lower)
    encoding->lowest = fmax(encoding->lowest, limit);
  else
    encoding->highest = fmin(encoding->highest, limit);
  encoding->has_valid_range = true;
}

static bool read_valid_range(struct context *ctx, const struct array *array, struct encoding *encoding) {
  struct raw_numbers range, low, high;
  if (!read_attribute(ctx, array, "valid_range", 2, &range) || !read_attribute(ctx, array, "valid_min", 1, &low) ||
      !read_attribute(ctx, array, "valid_max", 1, &high))
    return false;
  for (size_t i = 0; range.count == 2 && i < 2; i++) limit_range(encoding, range.values[i], range.real, i == 0);
  if (low.count) limit_range(encoding, low.values[0], low.real, true);
  if (high.count) limit_range(encoding, high.values[0], high.real, false);
  return true;
}

bool read_encoding(struct context *ctx, const struct array *array, struct encoding *encoding) {
  struct raw_numbers scale, offset, fill, missing;
  if (!read_attribute(ctx, array, "scale_factor", 1, &scale) || !read_attribute(ctx, array, "add_offset", 1, &offset) ||
      !read_attribute(ctx, array, "_FillValue", 1, &fill) || !read_attribute(ctx, array, "missing_value", 8, &missing))
    return false;
  *encoding = (struct encoding){.type = array->type,
                                .integer = array->type != NC_FLOAT && array->type != NC_DOUBLE,
                                .packed = scale.count || offset.count,
                                .scale = scale.count ? scale.values[0] : 1,
                                .offset = offset.values[0],
                                .lowest = types[array->type].lowest,
                                .highest = types[array->type].highest};
  if (!isfinite(encoding->scale) || encoding->scale == 0 || !isfinite(encoding->offset))
    return fail(ctx, "%s: variable %s: cannot unpack with scale_factor %g and add_offset %g", array->path, array->name,
                encoding->scale, encoding->offset);
  if (array->type <= NC_INT && is_one_of(text_attribute(ctx, array, "_Unsigned"), "true")) {
    encoding->wrap = -2 * encoding->lowest;
    encoding->lowest = 0;
    encoding->highest = encoding->wrap - 1;
  }
  if (fill.count || !encoding->wrap) add_missing_value(encoding, fill.count ? fill.values[0] : types[array->type].fill);
  for (size_t i = 0; i < missing.count; i++) add_missing_value(encoding, missing.values[i]);
  return read_valid_range(ctx, array, encoding);
}

double decode(const struct encoding *encoding, double raw) {
  if (raw < 0) raw += encoding->wrap;
  if (!(raw >= encoding->lowest && raw <= encoding->highest) || is_missing(encoding, raw)) return NAN;
  return encoding->packed ? raw * encoding->scale + encoding->offset : raw;
}

void decode_all(const struct encoding *encoding, int64_t count, double *numbers) {
  const double lowest = encoding->lowest, highest = encoding->highest;
  if (encoding->wrap || encoding->packed) {
    for (int64_t i = 0; i < count; i++) numbers[i] = decode(encoding, numbers[i]);
    return;
  }
  for (int m = 0; m < larger(1, encoding->missing_count); m++) {
    const double missing = encoding->missing_count ? encoding->missing[m] : NAN;
    for (int64_t i = 0; i < count; i++)
      numbers[i] = (numbers[i] >= lowest) & (numbers[i] <= highest) & (numbers[i] != missing) ? numbers[i] : NAN;
  }
}

void decode_floats(const struct encoding *encoding, int64_t count, float *numbers) {
  const float lowest = (float)encoding->lowest;
  const float highest = (float)encoding->highest;
  for (int m = 0; m < larger(1, encoding->missing_count); m++) {
    const float missing = encoding->missing_count ? (float)encoding->missing[m] : NAN;
    for (int64_t i = 0; i < count; i++)
      numbers[i] = (numbers[i] >= lowest) & (numbers[i] <= highest) & (numbers[i] != missing) ? numbers[i] : NAN;
  }
}

static double unrounded(const struct encoding *encoding, double value) {
  return encoding->packed ? (value - encoding->offset) / encoding->scale : value;
}

static double rounded(const struct encoding *encoding, double raw) {
  return encoding->integer ? round(raw) : as_stored(encoding, raw);
}

bool can_encode(const struct encoding *encoding, double value) {
  double raw = rounded(encoding, unrounded(encoding, value));
  /* A mark of a missing value at either end of the integers shortens their range. */
  bool at_end = raw <= encoding->lowest + 1 || raw >= encoding->highest - 1;
  return raw >= encoding->lowest && raw <= encoding->highest &&
         !(encoding->integer && at_end && is_missing(encoding, raw));
}

double encode(const struct encoding *encoding, double value) {
  double exact = unrounded(encoding, value), raw = rounded(encoding, exact);
  if (is_missing(encoding, raw)) {
    bool up = raw <= encoding->lowest + 1 || (exact >= raw && raw < encoding->highest - 1);
    double toward = up ? INFINITY : -INFINITY;
    while (is_missing(encoding, raw))
      raw = encoding->integer            ? raw + (up ? 1 : -1)
            : encoding->type == NC_FLOAT ? nextafterf((float)raw, (float)toward)
                                         : nextafter(raw, toward);
  }
  return encoding->wrap && raw >= encoding->wrap / 2 ? raw - encoding->wrap : raw;
}

double encode_within(const struct encoding *encoding, double value, double lower, double upper) {
  double raw = encode(encoding, value), stored = encoding->packed || encoding->integer ? decode(encoding, raw) : value;
  double outside = stored < lower && value >= lower ? 1 : stored > upper && value <= upper ? -1 : 0;
  if (outside == 0) return raw;
  double step = fabs(encoding->scale) *
                (encoding->integer ? 1 : fabs(raw) * (encoding->type == NC_FLOAT ? FLT_EPSILON : DBL_EPSILON));
  return can_encode(encoding, stored + outside * step) ? encode(encoding, stored + outside * step) : raw;
}

bool are_their_own_raw(const struct encoding *encoding, int64_t count, const double *values) {
  if (encoding->packed || encoding->integer) return false;
  double below = INFINITY, above = -INFINITY; /* no value between these can round to a mark */
  for (int m = 0; m < encoding->missing_count; m++) {
    double margin = FLT_EPSILON * fabs(encoding->missing[m]) + FLT_MIN;
    below = fmin(below, encoding->missing[m] - margin), above = fmax(above, encoding->missing[m] + margin);
  }
  int64_t plain = 0;
  for (int64_t i = 0; i < count; i++) plain += (values[i] < below) | (values[i] > above);
  return plain == count;
}

bool are_floats_their_own_raw(const struct encoding *encoding, int64_t count, const float *values) {
  if (encoding->packed || encoding->integer) return false;
  int others = 0;
  for (int m = 0; m < larger(1, encoding->missing_count) && !others; m++) {
    const float missing = encoding->missing_count ? (float)encoding->missing[m] : NAN;
    for (int64_t i = 0; i < count; i++) others |= (values[i] == missing) | (isnan(values[i]) != 0);
  }
  return !others;
}

void widen_packing(struct encoding *encoding, double low, double high, bool single_precision) {
  double ends[] = {encoding->lowest * encoding->scale + encoding->offset,
                   encoding->highest * encoding->scale + encoding->offset};
  low = fmin(low, fmin(ends[0], ends[1]));
  high = fmax(high, fmax(ends[0], ends[1]));
  /* The margins keep clear of fill values at the ends, and allow for attributes in single precision. */
  double margin = 4 * FLT_EPSILON * fmax(fabs(low), fabs(high));
  double scale = (high - low + 2 * margin) / (encoding->highest - encoding->lowest - 6);
  double offset = (low + high) / 2 - scale * (encoding->lowest + encoding->highest) / 2;
  encoding->scale = single_precision ? (float)scale : scale;
  encoding->offset = single_precision ? (float)offset : offset;
}

bool read_values(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                 double *values) {
  struct encoding encoding;
  if (!read_encoding(ctx, array, &encoding) || !read_doubles(ctx, array, start, count, values)) return false;
  decode_all(&encoding, slab_size(array, count), values);
  return true;
}
