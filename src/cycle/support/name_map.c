/* Keeps a value beside each name of an index. */
#include "support/name_map.h"

void *mapped_value(const struct name_map *map, const char *name) {
  int64_t place = look_up_index(&map->index, name);
  return place < 0 ? NULL : map->values[place];
}

void map_to_value(struct context *ctx, struct name_map *map, const char *name, void *value) {
  int64_t count = map->index.names.count;
  int64_t place = enter_name(ctx, &map->index, name);
  if (place == count) map->values = make_room(ctx, (void *)map->values, count, sizeof(void *));
  map->values[place] = value;
}
