#include "state/files/storage.h"

static int64_t face_count(const struct storage *storage) {
  return storage->face < 0 ? 1 : (int64_t)storage->array->lengths[storage->face];
}

int64_t part_count(const struct variable *variable) { return face_count(variable->storage) * variable->copies; }

struct slabs slabs_of(const struct variable *variable, int64_t holder, int64_t part) {
  const struct storage *storage = variable->storage;
  struct slabs slabs = storage->slabs;
  int64_t faces = face_count(storage), copy = part / faces;
  slabs.origin[MEMBER] = holder / storage->tile_count * slabs.extent[MEMBER];
  slabs.origin[LEVEL] = copy * variable->level_count;
  slabs.origin[ROW] = (holder % storage->tile_count * faces + part % faces) * slabs.extent[ROW];
  if (storage->face >= 0) slabs.layout.fixed[storage->face] = part % faces;
  for (int d = storage->array->rank - 1; d >= 0; d--) {
    if (!(storage->further >> d & 1)) continue;
    slabs.layout.fixed[d] = copy % storage->array->lengths[d];
    copy /= (int64_t)storage->array->lengths[d];
  }
  return slabs;
}

struct names member_paths(struct context *ctx, const struct storage *storage) {
  struct names paths = {0};
  for (int64_t f = 0; f < storage->file_count; f++)
    add_name(ctx, &paths, storage->arrays[f * storage->tile_count]->path);
  return paths;
}

bool is_spatial(const struct storage *storage, int dimension) {
  return dimension >= 0 && dimension != storage->layout.place[MEMBER] && dimension != storage->time;
}

/* The one spatial dimension of this length whose name the array's file does not know, or -1. */
static int dimension_of_length(const struct storage *storage, const struct array *array, size_t length) {
  int found = -1;
  for (int d = 0; d < storage->array->rank; d++) {
    if (!is_spatial(storage, d) || storage->array->lengths[d] != length ||
        has_dimension(array->dataset, storage->array->dimensions[d]))
      continue;
    if (found >= 0) return -1;
    found = d;
  }
  return found;
}

static bool match_by_name(const struct storage *storage, const struct array *array, bool by_length, int spare,
                          int *along) {
  unsigned taken = 0;
  for (int d = 0; d < array->rank; d++) {
    size_t length = array->lengths[d];
    int match = find_dimension(storage->array, array->dimensions[d]);
    if (length == 1 && !is_spatial(storage, match))
      match = -1;
    else if (match < 0 && by_length)
      match = dimension_of_length(storage, array, length);
    along[d] = match;
    if (match < 0 && length != 1 && spare-- <= 0) return false;
    if (match < 0) continue;
    if (storage->array->lengths[match] != length || taken >> match & 1) return false;
    taken |= 1u << match;
  }
  return true;
}

static bool match_by_order(const struct storage *storage, const struct array *array, size_t slack, int spare,
                           int *along) {
  int next = storage->array->rank - 1, matched = 0;
  for (int d = array->rank - 1; d >= 0; d--) {
    size_t length = array->lengths[d];
    int named = find_dimension(storage->array, array->dimensions[d]);
    along[d] = -1;
    if (length == 1) continue;
    if (named >= 0 && !is_spatial(storage, named)) {
      if (storage->array->lengths[along[d] = named] != length) return false;
      continue;
    }
    while (next >= 0 && (!is_spatial(storage, next) || storage->array->lengths[next] == 1)) next--;
    if (next < 0 && spare-- > 0) continue;
    if (next < 0 || (named >= 0 && named != next) || storage->array->lengths[next] > length + slack ||
        length > storage->array->lengths[next] + slack)
      return false;
    along[d] = next--;
    matched++;
  }
  return matched >= 2;
}

bool fit_companion(const struct storage *storage, int matching, int spare, struct companion *companion) {
  const struct array *array = companion->array;
  int *along = companion->along;
  bool fits = matching & STAGGERED ? match_by_order(storage, array, 1, spare, along)
                                   : match_by_name(storage, array, false, 0, along) ||
                                         (matching & BY_ORDER && match_by_order(storage, array, 0, spare, along)) ||
                                         match_by_name(storage, array, matching & BY_LENGTH, spare, along);
  companion->span_count = 0;
  for (int d = 0; fits && d < storage->array->rank; d++)
    for (int own = 0; own < array->rank; own++) {
      if (along[own] != d || !is_spatial(storage, d)) continue;
      if (companion->span_count < LENGTH(companion->spans)) companion->spans[companion->span_count] = d;
      companion->span_count++;
    }
  return fits;
}

void companion_start(const struct storage *storage, const struct companion *companion, size_t member, size_t *start) {
  for (int d = 0; d < companion->array->rank; d++) {
    int along = companion->along[d];
    start[d] = along < 0 ? 0 : along == storage->layout.place[MEMBER] ? member : storage->layout.fixed[along];
  }
}
