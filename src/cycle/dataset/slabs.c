/* Divides an array into slabs, and walks through the cells of each. */
#include "dataset/slabs.h"

enum {
  SLAB_VALUES = 1 << 17,     /* So many doubles stay in the cache. */
  MOST_SLAB_VALUES = 1 << 23 /* A larger chunk is divided. */
};

int role_of(const struct layout *layout, int dimension) {
  int role = 0;
  while (role < ROLES && layout->place[role] != dimension) role++;
  return role;
}

int64_t largest_slab(const struct slabs *slabs) {
  return slabs->shape[MEMBER] * slabs->shape[LEVEL] * slabs->shape[ROW] * slabs->shape[COLUMN];
}

struct slabs plan_slabs(const struct array *array, const struct layout *layout, const size_t *chunks) {
  struct slabs slabs = {.layout = *layout, .rank = array->rank};
  for (int role = 0; role < ROLES; role++) {
    int d = layout->place[role];
    slabs.extent[role] = d < 0 ? 1 : (int64_t)array->lengths[d];
    slabs.shape[role] = d < 0 || !chunks ? 1 : larger(1, smaller((int64_t)chunks[d], slabs.extent[role]));
  }

  /* A slab starts as one chunk. It is halved along the slowest dimensions while it is too large. */
  for (int d = 0; d < array->rank; d++) {
    int role = role_of(layout, d);
    while (role < ROLES && slabs.shape[role] > 1 && largest_slab(&slabs) > MOST_SLAB_VALUES)
      slabs.shape[role] = (slabs.shape[role] + 1) / 2;
  }

  /* It is multiplied along the fastest dimensions while it is small. */
  for (int d = array->rank - 1; d >= 0; d--) {
    int role = role_of(layout, d);
    if (role == ROLES) continue;
    int64_t times = larger(1, SLAB_VALUES / largest_slab(&slabs));
    slabs.shape[role] = larger(1, smaller(slabs.shape[role] * times, slabs.extent[role]));
  }
  return slabs;
}

struct slabs plan_stored_slabs(struct context *ctx, const struct array *array, const struct layout *layout) {
  const struct details *details = details_of(ctx, array);
  return plan_slabs(array, layout, details->chunked ? details->chunks : NULL);
}

static void place_in_file(const struct slabs *slabs, struct slab *slab) {
  slab->size = 1;
  for (int d = slabs->rank - 1; d >= 0; d--) {
    int role = role_of(&slabs->layout, d);
    slab->file_start[d] = role < ROLES ? (size_t)slab->start[role] : slabs->layout.fixed[d];
    slab->file_count[d] = role < ROLES ? (size_t)slab->count[role] : 1;
    if (role == ROLES) continue;
    slab->strides[role] = slab->size;
    slab->size *= slab->count[role];
  }
}

bool get_slab(const struct slabs *slabs, int64_t begin, int64_t end, int64_t number, struct slab *slab) {
  const int64_t columns = slabs->extent[COLUMN];
  const int64_t first_cell = slabs->origin[ROW] * columns;
  begin = larger(0, begin - first_cell);
  end = smaller(end - first_cell, slabs->extent[ROW] * columns);
  if (begin >= end) return false;

  /* This box holds the cells. It has whole rows, unless the cells lie in one. */
  int64_t low[ROLES] = {0, 0, begin / columns, 0};
  int64_t high[ROLES] = {slabs->extent[MEMBER], slabs->extent[LEVEL], (end - 1) / columns + 1, columns};
  if (high[ROW] == low[ROW] + 1) {
    low[COLUMN] = begin % columns;
    high[COLUMN] = low[COLUMN] + end - begin;
  }

  /* The number counts through the slabs that meet the box, the columns fastest. */
  *slab = (struct slab){0};
  for (int role = ROLES - 1; role >= 0; role--) {
    int64_t shape = slabs->shape[role];
    int64_t first = low[role] / shape;
    int64_t count = (high[role] - 1) / shape + 1 - first;
    int64_t start = (first + number % count) * shape;
    number /= count;
    slab->start[role] = larger(start, low[role]);
    slab->count[role] = smaller(start + shape, high[role]) - slab->start[role];
  }

  place_in_file(slabs, slab);
  for (int role = 0; role < ROLES; role++) slab->start[role] += slabs->origin[role];
  return number == 0;
}

bool next_run(const struct slab *slab, int64_t columns, int64_t begin, int64_t end, struct run *run) {
  int64_t first_row = larger(slab->start[ROW], begin / columns);
  int64_t rows = smaller(slab->start[ROW] + slab->count[ROW], (end + columns - 1) / columns) - first_row;
  while (rows > 0 && run->number < rows * slab->count[LEVEL] * slab->count[MEMBER]) {
    int64_t row = first_row + run->number % rows;
    int64_t layer = run->number / rows;
    int64_t level = layer % slab->count[LEVEL];
    int64_t member = layer / slab->count[LEVEL];
    int64_t left = row * columns + slab->start[COLUMN];

    run->number++;
    run->member = slab->start[MEMBER] + member;
    run->level = slab->start[LEVEL] + level;
    run->cell = larger(left, begin);
    run->length = smaller(left + slab->count[COLUMN], end) - run->cell;
    run->offset = member * slab->strides[MEMBER] + level * slab->strides[LEVEL] +
                  (row - slab->start[ROW]) * slab->strides[ROW] + (run->cell - left) * slab->strides[COLUMN];
    if (run->length > 0) return true;
  }
  return false;
}
