/* Brings a store to the ranks that write it, a slab at a time. A file has one writer, so netCDF need not be parallel,
 * each chunk is compressed once, and the bytes depend neither on the ranks nor on the pieces. */
#ifndef KAIROS_OUTPUT_GATHER_H
#define KAIROS_OUTPUT_GATHER_H

#include "dataset/slabs.h"
#include "state/values/store.h"

/* Gets a slab's values in the file's order, as the store's kind of element. It may change them. */
typedef void (*slab_writer)(struct context *ctx, void *destination, const struct slab *slab,
                            const struct field *values);

/* Collective. Each of the first `writers` ranks gets as many members as the array has, from its origin on. */
void gather_store(struct context *ctx, const struct store *store, const struct slabs *slabs, int writers,
                  slab_writer write, void *destination);

#endif
