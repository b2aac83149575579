/* How an array stores its numbers: packing, and the marks of a missing value. Stored numbers are called raw. */
#ifndef KAIROS_COMMAND_ENCODING_H
#define KAIROS_COMMAND_ENCODING_H

#include "command/support/dataset.h"

struct encoding {
  nc_type type;
  bool integer, packed, has_valid_range;
  double scale, offset;   /* value = raw × scale + offset */
  double wrap;            /* what `_Unsigned` adds to a negative raw number */
  double lowest, highest; /* the valid raw numbers */
  int missing_count;
  double missing[16];
};

bool read_encoding(const struct array *array, struct encoding *encoding);
void add_missing_value(struct encoding *encoding, double raw);

/* NaN if missing. */
double decode(const struct encoding *encoding, double raw);
/* Whether a value can be stored, and read back as valid. */
bool can_encode(const struct encoding *encoding, double value);
/* The nearest raw number that does not mean missing. */
double encode(const struct encoding *encoding, double value);

/* Changes the scale and offset of packed integers so that they reach `low` and `high` too. */
void widen_packing(struct encoding *encoding, double low, double high, bool single_precision);

/* A hyperslab, decoded. */
bool read_values(const struct array *array, const size_t *start, const size_t *count, double *values);

#endif
