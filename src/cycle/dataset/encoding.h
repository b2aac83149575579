/* How an array stores its numbers: packing, and the marks of a missing value. Stored numbers are called raw. */
#ifndef KAIROS_ENCODING_H
#define KAIROS_ENCODING_H

#include "dataset/dataset.h"

struct encoding {
  nc_type type;
  bool integer, packed, has_valid_range;
  double scale, offset;   /* A value is raw × scale + offset. */
  double wrap;            /* What `_Unsigned` adds to a negative raw number. */
  double lowest, highest; /* The range of valid raw numbers. */
  int missing_count;
  double missing[16];
};

bool read_encoding(struct context *ctx, const struct array *array, struct encoding *encoding);
void add_missing_value(struct encoding *encoding, double raw);
/* Makes all numbers of the type valid, but for the marks of missing values. */
void forget_valid_range(struct encoding *encoding);

/* A missing or invalid value becomes NaN. */
double decode(const struct encoding *encoding, double raw);
void decode_all(const struct encoding *encoding, int64_t count, double *numbers);
/* The same for an array of floats that is not packed. */
void decode_floats(const struct encoding *encoding, int64_t count, float *numbers);

/* Whether a value can be stored, and read back as valid. */
bool can_encode(const struct encoding *encoding, double value);
/* The nearest raw number that does not mean missing. */
double encode(const struct encoding *encoding, double value);
/* The same, but a value within bounds is not rounded to one beyond them. */
double encode_within(const struct encoding *encoding, double value, double lower, double upper);
/* Whether all values can be stored as they are. NaN cannot. */
bool are_their_own_raw(const struct encoding *encoding, int64_t count, const double *values);
bool are_floats_their_own_raw(const struct encoding *encoding, int64_t count, const float *values);

/* Changes the scale and offset of packed integers so that they reach `low` and `high` too. */
void widen_packing(struct encoding *encoding, double low, double high, bool single_precision);

/* Reads a slab and decodes it. */
bool read_values(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                 double *values);

#endif
