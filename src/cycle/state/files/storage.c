/* Tells where each part of a stored array lies in its variable's field. */
#include "state/files/storage.h"

bool is_spatial(const struct storage *storage, int dimension) {
  return dimension >= 0 && dimension != storage->layout.place[MEMBER] && dimension != storage->time;
}

int list_long_dimensions(const struct storage *storage, int dimensions[MAX_DIMENSIONS]) {
  int count = 0;
  for (int d = 0; d < storage->array->rank; d++)
    if (is_spatial(storage, d) && storage->array->lengths[d] > 1) dimensions[count++] = d;
  return count;
}

int64_t part_count(const struct variable *variable) {
  return length_of(variable->storage, variable->storage->face) * variable->copies;
}

struct slabs slabs_of(const struct variable *variable, int64_t holder, int64_t part) {
  const struct storage *storage = variable->storage;
  int64_t faces = length_of(storage, storage->face);
  int64_t face = part % faces;
  int64_t copy = part / faces;

  /* In the field, the rows of the tiles and faces follow one another, and so do the levels of the copies. */
  struct slabs slabs = storage->slabs;
  slabs.origin[MEMBER] = holder / storage->tile_count * slabs.extent[MEMBER];
  slabs.origin[LEVEL] = copy * variable->level_count;
  slabs.origin[ROW] = (holder % storage->tile_count * faces + face) * slabs.extent[ROW];

  if (storage->face >= 0) slabs.layout.fixed[storage->face] = face;
  for (int d = storage->array->rank - 1; d >= 0; d--) {
    if (!is_further(storage, d)) continue;
    slabs.layout.fixed[d] = copy % length_of(storage, d);
    copy /= length_of(storage, d);
  }
  return slabs;
}

struct names member_paths(struct context *ctx, const struct storage *storage) {
  struct names paths = {0};
  for (int64_t f = 0; f < storage->file_count; f++)
    add_name(ctx, &paths, storage->arrays[f * storage->tile_count]->path);
  return paths;
}
