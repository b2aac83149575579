/* Reads the attributes by which CF describes packed and missing values, and converts between raw numbers and values. */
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

/* ---- Reading the attributes ---- */

enum { MOST_MISSING_VALUES = 8 };

struct raw_numbers {
  size_t count; /* 0 if the attribute is absent. */
  bool real;
  double values[MOST_MISSING_VALUES];
};

static bool read_attribute(struct context *ctx, const struct array *array, const char *name, size_t most,
                           struct raw_numbers *numbers) {
  const struct attribute *attribute = find_attribute(ctx, array, name);
  *numbers = (struct raw_numbers){0};
  if (!attribute) return true;

  numbers->real = attribute->type == NC_FLOAT || attribute->type == NC_DOUBLE;
  numbers->count = attribute->text ? 1 : (size_t)attribute->count;
  for (int64_t i = 0; i < smaller(attribute->count, (int64_t)most); i++) numbers->values[i] = attribute->numbers[i];

  bool is_numeric = attribute->text ? parse_number(attribute->text, '.', numbers->values) : attribute->numbers != NULL;
  if (is_numeric && numbers->count <= most) return true;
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
  struct raw_numbers range;
  struct raw_numbers low;
  struct raw_numbers high;
  if (!read_attribute(ctx, array, "valid_range", 2, &range) || !read_attribute(ctx, array, "valid_min", 1, &low) ||
      !read_attribute(ctx, array, "valid_max", 1, &high))
    return false;

  for (size_t i = 0; range.count == 2 && i < 2; i++) limit_range(encoding, range.values[i], range.real, i == 0);
  if (low.count) limit_range(encoding, low.values[0], low.real, true);
  if (high.count) limit_range(encoding, high.values[0], high.real, false);
  return true;
}

static bool read_packing(struct context *ctx, const struct array *array, struct encoding *encoding) {
  struct raw_numbers scale;
  struct raw_numbers offset;
  if (!read_attribute(ctx, array, "scale_factor", 1, &scale) || !read_attribute(ctx, array, "add_offset", 1, &offset))
    return false;

  encoding->packed = scale.count || offset.count;
  encoding->scale = scale.count ? scale.values[0] : 1;
  encoding->offset = offset.values[0];
  return (isfinite(encoding->scale) && encoding->scale != 0 && isfinite(encoding->offset)) ||
         fail(ctx, "%s: variable %s: cannot unpack with scale_factor %g and add_offset %g", array->path, array->name,
              encoding->scale, encoding->offset);
}

static bool read_missing_values(struct context *ctx, const struct array *array, struct encoding *encoding) {
  struct raw_numbers fill;
  struct raw_numbers missing;
  if (!read_attribute(ctx, array, "_FillValue", 1, &fill) ||
      !read_attribute(ctx, array, "missing_value", MOST_MISSING_VALUES, &missing))
    return false;

  /* The default fill value of a signed type would lie amid the range of an unsigned one. */
  if (fill.count || !encoding->wrap) add_missing_value(encoding, fill.count ? fill.values[0] : types[array->type].fill);
  for (size_t i = 0; i < missing.count; i++) add_missing_value(encoding, missing.values[i]);
  return true;
}

void forget_valid_range(struct encoding *encoding) {
  encoding->has_valid_range = false;
  encoding->lowest = encoding->wrap ? 0 : types[encoding->type].lowest;
  encoding->highest = encoding->wrap ? encoding->wrap - 1 : types[encoding->type].highest;
}

bool read_encoding(struct context *ctx, const struct array *array, struct encoding *encoding) {
  *encoding = (struct encoding){.type = array->type, .integer = array->type != NC_FLOAT && array->type != NC_DOUBLE};
  if (array->type <= NC_INT && is_one_of(text_attribute(ctx, array, "_Unsigned"), "true"))
    encoding->wrap = -2 * types[array->type].lowest;
  forget_valid_range(encoding);
  return read_packing(ctx, array, encoding) && read_missing_values(ctx, array, encoding) &&
         read_valid_range(ctx, array, encoding);
}

/* ---- Decoding ---- */

double decode(const struct encoding *encoding, double raw) {
  if (raw < 0) raw += encoding->wrap;
  if (!(raw >= encoding->lowest && raw <= encoding->highest) || is_missing(encoding, raw)) return NAN;
  return encoding->packed ? raw * encoding->scale + encoding->offset : raw;
}

/* The loops over many values look for one mark of a missing value at a time, so that they vectorize. */
static int pass_count(const struct encoding *encoding) { return (int)larger(1, encoding->missing_count); }

static double mark_of_pass(const struct encoding *encoding, int pass) {
  return pass < encoding->missing_count ? encoding->missing[pass] : NAN;
}

void decode_all(const struct encoding *encoding, int64_t count, double *numbers) {
  if (encoding->wrap || encoding->packed) {
    for (int64_t i = 0; i < count; i++) numbers[i] = decode(encoding, numbers[i]);
    return;
  }

  const double lowest = encoding->lowest;
  const double highest = encoding->highest;
  for (int pass = 0; pass < pass_count(encoding); pass++) {
    const double mark = mark_of_pass(encoding, pass);
    for (int64_t i = 0; i < count; i++)
      numbers[i] = (numbers[i] >= lowest) & (numbers[i] <= highest) & (numbers[i] != mark) ? numbers[i] : NAN;
  }
}

void decode_floats(const struct encoding *encoding, int64_t count, float *numbers) {
  const float lowest = (float)encoding->lowest;
  const float highest = (float)encoding->highest;
  for (int pass = 0; pass < pass_count(encoding); pass++) {
    const float mark = (float)mark_of_pass(encoding, pass);
    for (int64_t i = 0; i < count; i++)
      numbers[i] = (numbers[i] >= lowest) & (numbers[i] <= highest) & (numbers[i] != mark) ? numbers[i] : NAN;
  }
}

bool read_values(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                 double *values) {
  struct encoding encoding;
  if (!read_encoding(ctx, array, &encoding) || !read_doubles(ctx, array, start, count, values)) return false;
  decode_all(&encoding, slab_size(array, count), values);
  return true;
}

/* ---- Encoding ---- */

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

/* The next number up or down that the type can hold. */
static double next_raw(const struct encoding *encoding, double raw, bool up) {
  if (encoding->integer) return raw + (up ? 1 : -1);
  if (encoding->type == NC_FLOAT) return nextafterf((float)raw, up ? INFINITY : -INFINITY);
  return nextafter(raw, up ? INFINITY : -INFINITY);
}

double encode(const struct encoding *encoding, double value) {
  const double exact = unrounded(encoding, value);
  double raw = rounded(encoding, exact);
  if (is_missing(encoding, raw)) {
    bool up = raw <= encoding->lowest + 1 || (exact >= raw && raw < encoding->highest - 1);
    while (is_missing(encoding, raw)) raw = next_raw(encoding, raw, up);
  }
  return encoding->wrap && raw >= encoding->wrap / 2 ? raw - encoding->wrap : raw;
}

double encode_within(const struct encoding *encoding, double value, double lower, double upper) {
  const double raw = encode(encoding, value);
  const double stored = encoding->packed || encoding->integer ? decode(encoding, raw) : value;
  const bool is_too_low = stored < lower && value >= lower;
  const bool is_too_high = stored > upper && value <= upper;
  if (!is_too_low && !is_too_high) return raw;

  double raw_step = encoding->integer ? 1 : fabs(raw) * (encoding->type == NC_FLOAT ? FLT_EPSILON : DBL_EPSILON);
  double inside = stored + (is_too_low ? 1 : -1) * fabs(encoding->scale) * raw_step;
  return can_encode(encoding, inside) ? encode(encoding, inside) : raw;
}

bool are_their_own_raw(const struct encoding *encoding, int64_t count, const double *values) {
  if (encoding->packed || encoding->integer) return false;

  /* Only a value between these can round to a mark. */
  double below = INFINITY;
  double above = -INFINITY;
  for (int m = 0; m < encoding->missing_count; m++) {
    double margin = FLT_EPSILON * fabs(encoding->missing[m]) + FLT_MIN;
    below = fmin(below, encoding->missing[m] - margin);
    above = fmax(above, encoding->missing[m] + margin);
  }

  int64_t plain = 0;
  for (int64_t i = 0; i < count; i++) plain += (values[i] < below) | (values[i] > above);
  return plain == count;
}

bool are_floats_their_own_raw(const struct encoding *encoding, int64_t count, const float *values) {
  if (encoding->packed || encoding->integer) return false;
  int has_others = 0;
  for (int pass = 0; pass < pass_count(encoding) && !has_others; pass++) {
    const float mark = (float)mark_of_pass(encoding, pass);
    for (int64_t i = 0; i < count; i++) has_others |= (values[i] == mark) | (isnan(values[i]) != 0);
  }
  return !has_others;
}

void widen_packing(struct encoding *encoding, double low, double high, bool single_precision) {
  double ends[] = {encoding->lowest * encoding->scale + encoding->offset,
                   encoding->highest * encoding->scale + encoding->offset};
  low = fmin(low, fmin(ends[0], ends[1]));
  high = fmax(high, fmax(ends[0], ends[1]));

  const double spare_integers = 6; /* Half of these at either end keep clear of fill values. */
  const double margin = 4 * FLT_EPSILON * fmax(fabs(low), fabs(high)); /* The attributes may be rounded to floats. */
  double scale = (high - low + 2 * margin) / (encoding->highest - encoding->lowest - spare_integers);
  double offset = (low + high) / 2 - scale * (encoding->lowest + encoding->highest) / 2;
  encoding->scale = single_precision ? (float)scale : scale;
  encoding->offset = single_precision ? (float)offset : offset;
}
