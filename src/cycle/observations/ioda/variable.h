/* The arrays of one observed variable in an IODA file. It has values by location, and perhaps by channel. */
#ifndef KAIROS_IODA_VARIABLE_H
#define KAIROS_IODA_VARIABLE_H

#include "dataset/dataset.h"
#include "observations/table.h"

/* What JEDI writes for a missing real or integer, whatever the _FillValue. */
#define JEDI_MISSING_REAL (-3.3687953e38f)
enum { JEDI_MISSING_INTEGER = -2147483643 };

/* Whether it is one of those, or JEDI's like numbers for doubles and long integers. */
static inline bool is_jedi_missing(double value) {
  const double least_meant = -9.2e18; /* just above the least integer of 64 bits */
  return value == JEDI_MISSING_INTEGER || value < least_meant;
}

/* The arrays after those of `enum number`. The members' predictions come last. */
enum { IODA_REPORT_TYPE = NUMBERS, IODA_STATION_PRESSURE, IODA_QC, IODA_PREDICTIONS };

struct ioda_variable {
  const struct dataset *dataset;
  const char *name;
  int64_t locations, channels;
  bool has_channels; /* Each is a type of its own. Otherwise any second dimension counts a profile's levels. */

  int64_t array_count;
  const struct array **arrays; /* NULL where absent */
  bool *by_location;           /* for each of those: it has one value for all channels */

  const char *time_units;
  const struct array *dates; /* as text, where there are no numbers for the times */

  double max_qc;
  bool passes_unmarked;                    /* A missing quality flag says that nobody has objected. */
  bool has_only_stations, has_only_sondes; /* These are said of the file. */
};

/* The names in the groups ObsValue and DerivedObsValue. */
struct names ioda_variable_names(struct context *ctx, const struct dataset *dataset);
/* Whether such a name is that of the others' level, and not of something observed. */
bool is_ioda_coordinate(const struct dataset *dataset, const char *name);
const struct array *find_ioda_values(struct context *ctx, const struct dataset *dataset, const char *name);

/* Fails if an array that is needed is missing, or does not fit the values. */
bool describe_ioda_variable(struct context *ctx, const struct dataset *dataset, const char *name, struct table *table,
                            struct ioda_variable *variable);

/* Whether an array's first dimension is all that counts. */
bool is_by_location(const struct array *array);

#endif
