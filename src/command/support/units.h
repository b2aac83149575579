/* Units, by UDUNITS-2. */
#ifndef KAIROS_COMMAND_UNITS_H
#define KAIROS_COMMAND_UNITS_H

#include <stdbool.h>

/* A value becomes value × scale + offset; a difference, such as an error, takes the scale alone. */
struct conversion {
  double scale, offset;
};

/* The identity where either side is NULL, for not stated. Fails with a message that the caller should give a place. */
bool find_conversion(const char *from, const char *to, struct conversion *conversion);

bool is_pressure(const char *units);

#endif
