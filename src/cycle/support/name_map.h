/* A table from names to pointers, in which a name is found in constant time. */
#ifndef KAIROS_NAME_MAP_H
#define KAIROS_NAME_MAP_H

#include "support/text.h"

/* It starts as zeros. */
struct name_map {
  struct name_index index;
  void **values;
};

/* Returns NULL for a name that has no value. */
void *mapped_value(const struct name_map *map, const char *name);

/* Replaces any value that the name has. The name must last as long as the map. */
void map_to_value(struct context *ctx, struct name_map *map, const char *name, void *value);

#endif
