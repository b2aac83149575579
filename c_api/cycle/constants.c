/* Each rank puts its values into an array of zeros, and a bitwise OR joins those. So the memory that it takes does not
 * grow with the number of ranks that hold the same values, as the ranks of different members do. */
#include "constants.h"

#include <math.h>
#include <string.h>

#include "dataset/types.h"
#include "support/ranks.h"

static void join_bits(struct context *ctx, char *bytes, int64_t count) {
  enum { MOST_BYTES = 1 << 26 }; /* in one message */
  for (int64_t first = 0; ctx->ranks > 1 && first < count; first += MOST_BYTES) {
    int part = (int)smaller(MOST_BYTES, count - first);
    WITH_MPI(ctx, MPI_Allreduce(MPI_IN_PLACE, bytes + first, part, MPI_BYTE, MPI_BOR, ctx->comm));
  }
}

/* Returns the first of this rank's elements that has another value in the whole array, or -1. */
static int64_t first_difference(const struct given_array *array, struct spots spots, const char *whole) {
  size_t size = type_bytes(array->type);
  for (const struct spot *spot = spots.items; spot < spots.items + spots.count; spot++)
    if (memcmp(whole + spot->index * size, array->holding.data + spot->offset, size) != 0) return spot->index;
  return -1;
}

static void mark_missing(nc_type type, int64_t count, const char *is_held, void *values) {
  for (int64_t i = 0; i < count; i++) {
    if (!is_held[i] && type == NC_FLOAT) ((float *)values)[i] = NAN;
    if (!is_held[i] && type == NC_DOUBLE) ((double *)values)[i] = NAN;
  }
}

bool gather_constant(struct context *ctx, const struct given_array *array, void **whole) {
  struct stepping steppings[MAX_DIMENSIONS] = {0};
  int64_t count = 1;
  for (int d = array->rank - 1; d >= 0; d--) {
    steppings[d] = (struct stepping){(int64_t)array->lengths[d], count};
    count *= steppings[d].length;
  }

  size_t size = type_bytes(array->type);
  char *values = allocate(ctx, count, size);
  char *is_held = allocate(ctx, count, 1);
  struct spots spots = list_spots(ctx, &array->holding, ~0u, steppings, 0);
  for (const struct spot *spot = spots.items; spot < spots.items + spots.count; spot++) {
    memcpy(values + spot->index * size, array->holding.data + spot->offset, size);
    is_held[spot->index] = 1;
  }

  join_bits(ctx, values, count * (int64_t)size);
  join_bits(ctx, is_held, count);
  int64_t differing = first_difference(array, spots, values);
  mark_missing(array->type, count, is_held, values);
  release(spots.items);
  release(is_held);
  *whole = values;

  if (differing >= 0) {
    record_failure(ctx, "element %lld of %s is held twice, with different values; check the shares of its dimensions",
                   (long long)differing, array->name);
    place_failure(ctx, differing);
  }
  return agree(ctx, differing < 0);
}
