/* The part of an array that one rank of the caller holds in its own memory. */
#ifndef KAIROS_HOLDING_H
#define KAIROS_HOLDING_H

#include "dataset/dataset.h"

/* An axis of the rank's own array. It runs through a share of one dimension, or of several consecutive ones, whose
 * elements are then numbered with the last running fastest. */
struct held_axis {
  int dimension, dimension_count;
  int64_t count;
  int64_t first;          /* If there are no indices, they count up from this. */
  const int64_t *indices; /* An element with the index -1 is passed over. */
  ptrdiff_t stride;       /* in bytes */
};

struct holding {
  char *data;
  bool is_split; /* Otherwise every rank holds the whole array, with an axis for each dimension. */
  int axis_count;
  struct held_axis axes[MAX_DIMENSIONS];
};

/* What one dimension adds to the index of an element in some other arrangement of the array. */
struct stepping {
  int64_t length;
  int64_t step;
  bool is_fixed; /* Only the elements at `fixed` along the dimension have a place. */
  int64_t fixed;
};

struct spot {
  int64_t index;    /* in the other arrangement */
  ptrdiff_t offset; /* in the rank's own array, in bytes */
};

struct spots {
  int64_t count;
  struct spot *items;
};

/* Lists the elements along the axes that have a bit in `axes`, the last fastest, with indices that start at `origin`.
 * There is a stepping for each dimension. */
struct spots list_spots(struct context *ctx, const struct holding *holding, unsigned axes,
                        const struct stepping *steppings, int64_t origin);

#endif
