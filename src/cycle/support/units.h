/* Units, by UDUNITS-2. */
#ifndef KAIROS_UNITS_H
#define KAIROS_UNITS_H

#include "support/context.h"

/* A value becomes value × scale + offset; a difference, such as an error, takes the scale alone. */
struct conversion {
  double scale, offset;
};

/* What UDUNITS calls units that people write otherwise, such as "degrees Kelvin" or "mb"; or else the argument. */
const char *standard_spelling(const char *units);
bool are_known_units(struct context *ctx, const char *units);

/* The identity where either side is NULL, for not stated. Fails with a message that the caller should give a place. */
bool find_conversion(struct context *ctx, const char *from, const char *to, struct conversion *conversion);

/* Models and observers label one scale of salinity in many ways, some of which mean other things to UDUNITS. */
bool is_salinity_unit(const char *units);
/* NULL for a placeholder such as "none". */
const char *stated_units(const char *units);

/* To UDUNITS both kinds are plain numbers. Either argument may be NULL. */
enum fraction { NO_FRACTION, OF_MASS, OF_MOLES };
enum fraction fraction_of(const char *units, const char *standard_name);

bool is_pressure(struct context *ctx, const char *units);
bool is_length(struct context *ctx, const char *units);

#endif
