/* Brings a field to the ranks that write it, a tile at a time. A file has one writer, so netCDF need not be parallel,
 * each chunk is compressed once, and the bytes do not depend on the ranks. */
#ifndef KAIROS_COMMAND_GATHER_H
#define KAIROS_COMMAND_GATHER_H

#include "command/ensemble/field.h"

/* Gets a tile's values in the file's order. */
typedef void (*tile_store)(void *context, const struct tile *tile, const double *values);

/* Collective. Each of the first `writers` ranks gets as many members as the tiling has, from `first_member` on. */
void gather_field(const struct field *field, const struct tiling *tiling, int64_t first_member, int writers,
                  tile_store store, void *context);

#endif
