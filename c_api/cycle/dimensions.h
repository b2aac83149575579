/* Reading the lists of dimensions that the calls of kairos_cycle.h are given. */
#ifndef KAIROS_CYCLE_DIMENSIONS_H
#define KAIROS_CYCLE_DIMENSIONS_H

#include "handle.h"

struct dimension_list {
  int count;
  struct model_dimension *items[MAX_DIMENSIONS];
};

/* Finds the names in a text such as "lat, lon" among the selected data set's dimensions. `subject` begins a message. */
bool find_dimensions(struct context *ctx, const kairos_cycle *cycle, const char *subject, const char *text,
                     struct dimension_list *list);

/* Gives a holding the axes of this rank's part of an array with these dimensions, but not yet their strides. */
bool find_axes(struct context *ctx, const char *subject, const struct dimension_list *list, struct holding *holding);

#endif
