#include "command/support/encoding.h"

#include <float.h>
#include <math.h>

#include "command/support/ranks.h"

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

struct attribute {
  size_t count; /* 0 if absent */
  bool real;
  double values[8];
};

static bool read_attribute(const struct array *array, const char *name, size_t most, struct attribute *attribute) {
  nc_type type;
  *attribute = (struct attribute){0};
  if (nc_inq_att(array->group, array->id, name, &type, &attribute->count) != NC_NOERR) return true;
  attribute->real = type == NC_FLOAT || type == NC_DOUBLE;
  const char *text = text_attribute(array, name);
  if (text) attribute->count = 1;
  if (text ? parse_number(text, '.', attribute->values)
           : attribute->count <= most && nc_get_att_double(array->group, array->id, name, attribute->values) == 0)
    return true;
  return fail("%s: variable %s: attribute %s must be numeric, with at most %zu values", array->path, array->name, name,
              most);
}

/* An attribute may be more precise than the array, as 1e20 is beside 1e20f. */
static double as_stored(const struct encoding *encoding, double raw) {
  if (encoding->type == NC_FLOAT && fabs(raw) <= FLT_MAX) return (float)raw;
  return raw < 0 ? raw + encoding->wrap : raw;
}

void add_missing_value(struct encoding *encoding, double raw) {
  if (!isnan(raw) && encoding->missing_count < LENGTH(encoding->missing))
    encoding->missing[encoding->missing_count++] = as_stored(encoding, raw);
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

static bool read_valid_range(const struct array *array, struct encoding *encoding) {
  struct attribute range, low, high;
  if (!read_attribute(array, "valid_range", 2, &range) || !read_attribute(array, "valid_min", 1, &low) ||
      !read_attribute(array, "valid_max", 1, &high))
    return false;
  for (size_t i = 0; range.count == 2 && i < 2; i++) limit_range(encoding, range.values[i], range.real, i == 0);
  if (low.count) limit_range(encoding, low.values[0], low.real, true);
  if (high.count) limit_range(encoding, high.values[0], high.real, false);
  return true;
}

static bool is_missing(const struct encoding *encoding, double raw) {
  for (int i = 0; i < encoding->missing_count; i++)
    if (raw == encoding->missing[i]) return true;
  return false;
}

bool read_encoding(const struct array *array, struct encoding *encoding) {
  struct attribute scale, offset, fill, missing;
  if (!read_attribute(array, "scale_factor", 1, &scale) || !read_attribute(array, "add_offset", 1, &offset) ||
      !read_attribute(array, "_FillValue", 1, &fill) || !read_attribute(array, "missing_value", 8, &missing))
    return false;
  *encoding = (struct encoding){.type = array->type,
                                .integer = array->type != NC_FLOAT && array->type != NC_DOUBLE,
                                .packed = scale.count || offset.count,
                                .scale = scale.count ? scale.values[0] : 1,
                                .offset = offset.values[0],
                                .lowest = types[array->type].lowest,
                                .highest = types[array->type].highest};
  if (!isfinite(encoding->scale) || encoding->scale == 0 || !isfinite(encoding->offset))
    return fail("%s: variable %s: cannot unpack with scale_factor %g and add_offset %g", array->path, array->name,
                encoding->scale, encoding->offset);
  if (array->type <= NC_INT && is_one_of(text_attribute(array, "_Unsigned"), "true")) {
    encoding->wrap = -2 * encoding->lowest;
    encoding->lowest = 0;
    encoding->highest = encoding->wrap - 1;
  }
  if (fill.count || !encoding->wrap) add_missing_value(encoding, fill.count ? fill.values[0] : types[array->type].fill);
  for (size_t i = 0; i < missing.count; i++) add_missing_value(encoding, missing.values[i]);
  return read_valid_range(array, encoding);
}

double decode(const struct encoding *encoding, double raw) {
  if (raw < 0) raw += encoding->wrap;
  if (!(raw >= encoding->lowest && raw <= encoding->highest) || is_missing(encoding, raw)) return NAN;
  return encoding->packed ? raw * encoding->scale + encoding->offset : raw;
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

bool read_values(const struct array *array, const size_t *start, const size_t *count, double *values) {
  struct encoding encoding;
  if (!read_encoding(array, &encoding) ||
      !array_ok(nc_get_vara_double(array->group, array->id, start, count, values), array))
    return false;
  size_t size = 1;
  for (int d = 0; d < array->rank; d++) size *= count[d];
  for (size_t i = 0; i < size; i++) values[i] = decode(&encoding, values[i]);
  return true;
}
