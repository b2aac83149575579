/* Brings a field to the ranks that write it, a slab at a time. A file has one writer, so netCDF need not be parallel,
 * each chunk is compressed once, and the bytes do not depend on the ranks. */
#ifndef KAIROS_GATHER_H
#define KAIROS_GATHER_H

#include "dataset/slabs.h"

/* Gets a slab's values in the file's order. */
typedef void (*slab_store)(struct context *ctx, void *destination, const struct slab *slab, const double *values);

/* Collective. Each of the first `writers` ranks gets as many members as the array has, from its origin on. */
void gather_field(struct context *ctx, const struct field *field, const struct slabs *slabs, int writers,
                  slab_store store, void *destination);

#endif
