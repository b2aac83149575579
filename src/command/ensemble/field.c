#include "command/ensemble/field.h"

#include "command/support/ranks.h"

enum { TILE_VALUES = 1 << 19, MOST_TILE_VALUES = 1 << 23 };

struct field new_field(const struct grid *grid, int64_t members, int64_t levels, kairos_element element) {
  int64_t first = grid->starts[this_rank], count = grid->starts[this_rank + 1] - first;
  void *data = allocate(members * levels * count, element == KAIROS_FLOAT ? sizeof(float) : sizeof(double));
  return (struct field){grid, members, levels, first, count, element, data};
}

int role_of(const struct layout *layout, int dimension) {
  int role = 0;
  while (role < ROLES && layout->place[role] != dimension) role++;
  return role;
}

int64_t largest_tile(const struct tiling *tiling) {
  return tiling->shape[MEMBER] * tiling->shape[LEVEL] * tiling->shape[ROW] * tiling->shape[COLUMN];
}

struct tiling plan_tiles(const struct array *array, const struct layout *layout, const size_t *chunks) {
  struct tiling tiling = {.layout = *layout, .rank = array->rank};
  for (int role = 0; role < ROLES; role++) {
    int d = layout->place[role];
    tiling.extent[role] = d < 0 ? 1 : (int64_t)array->lengths[d];
    tiling.shape[role] = d < 0 || !chunks ? 1 : larger(1, smaller((int64_t)chunks[d], tiling.extent[role]));
  }
  for (int d = 0; d < array->rank; d++) {
    int role = role_of(layout, d);
    while (role < ROLES && tiling.shape[role] > 1 && largest_tile(&tiling) > MOST_TILE_VALUES)
      tiling.shape[role] = (tiling.shape[role] + 1) / 2;
  }
  for (int d = array->rank - 1; d >= 0; d--) {
    int role = role_of(layout, d);
    if (role == ROLES) continue;
    int64_t times = larger(1, TILE_VALUES / largest_tile(&tiling));
    tiling.shape[role] = larger(1, smaller(tiling.shape[role] * times, tiling.extent[role]));
  }
  return tiling;
}

struct tiling plan_stored_tiles(const struct array *array, const struct layout *layout) {
  int storage = NC_CONTIGUOUS;
  size_t chunks[MAX_DIMENSIONS];
  nc_inq_var_chunking(array->group, array->id, &storage, chunks);
  return plan_tiles(array, layout, storage == NC_CHUNKED ? chunks : NULL);
}

static void describe_slab(const struct tiling *tiling, struct tile *tile) {
  tile->size = 1;
  for (int d = tiling->rank - 1; d >= 0; d--) {
    int role = role_of(&tiling->layout, d);
    tile->slab_start[d] = role < ROLES ? (size_t)tile->start[role] : tiling->layout.fixed[d];
    tile->slab_count[d] = role < ROLES ? (size_t)tile->count[role] : 1;
    if (role == ROLES) continue;
    tile->strides[role] = tile->size;
    tile->size *= tile->count[role];
  }
}

bool get_tile(const struct tiling *tiling, int64_t begin, int64_t end, int64_t number, struct tile *tile) {
  if (begin >= end) return false;
  int64_t columns = tiling->extent[COLUMN];
  int64_t low[ROLES] = {0, 0, begin / columns, 0};
  int64_t high[ROLES] = {tiling->extent[MEMBER], tiling->extent[LEVEL], (end - 1) / columns + 1, columns};
  if (high[ROW] == low[ROW] + 1) {
    low[COLUMN] = begin % columns;
    high[COLUMN] = low[COLUMN] + end - begin;
  }
  *tile = (struct tile){0};
  for (int role = ROLES - 1; role >= 0; role--) {
    int64_t shape = tiling->shape[role], first = low[role] / shape, tiles = (high[role] - 1) / shape + 1 - first;
    int64_t start = (first + number % tiles) * shape;
    number /= tiles;
    tile->start[role] = larger(start, low[role]);
    tile->count[role] = smaller(start + shape, high[role]) - tile->start[role];
  }
  describe_slab(tiling, tile);
  return number == 0;
}

bool next_run(const struct tile *tile, int64_t columns, int64_t begin, int64_t end, struct run *run) {
  int64_t first_row = larger(tile->start[ROW], begin / columns);
  int64_t rows = smaller(tile->start[ROW] + tile->count[ROW], (end + columns - 1) / columns) - first_row;
  while (rows > 0 && run->number < rows * tile->count[LEVEL] * tile->count[MEMBER]) {
    int64_t row = first_row + run->number % rows, layer = run->number / rows;
    int64_t level = layer % tile->count[LEVEL], member = layer / tile->count[LEVEL];
    int64_t left = row * columns + tile->start[COLUMN];
    run->number++;
    run->member = tile->start[MEMBER] + member;
    run->level = tile->start[LEVEL] + level;
    run->cell = larger(left, begin);
    run->length = smaller(left + tile->count[COLUMN], end) - run->cell;
    run->offset = member * tile->strides[MEMBER] + level * tile->strides[LEVEL] +
                  (row - tile->start[ROW]) * tile->strides[ROW] + (run->cell - left) * tile->strides[COLUMN];
    if (run->length > 0) return true;
  }
  return false;
}
