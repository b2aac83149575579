/* netCDF's types of numbers, and their conversion to and from doubles. */
#ifndef KAIROS_TYPES_H
#define KAIROS_TYPES_H

#include <netcdf.h>
#include <stdbool.h>
#include <stdint.h>

/* The size of one value; 0 for a type that is neither a number nor a character. */
size_t type_bytes(nc_type type);

/* The stored numbers may take the last bytes of `doubles`. */
void widen_numbers(nc_type type, const void *stored, int64_t count, double *doubles);
/* Returns false if a number is beyond the range of an integer type. */
bool narrow_numbers(nc_type type, const double *doubles, int64_t count, void *stored);

#endif
