/* Finds where the elements that a rank holds belong. */
#include "dataset/holding.h"

/* Returns -1 for an element that has no place. */
static int64_t place_element(const struct held_axis *axis, const struct stepping *steppings, int64_t element) {
  int64_t rest = axis->indices ? axis->indices[element] : axis->first + element;
  if (rest < 0) return -1;

  int64_t index = 0;
  for (int d = axis->dimension + axis->dimension_count - 1; d >= axis->dimension; d--) {
    int64_t along = rest % steppings[d].length;
    if (steppings[d].is_fixed && along != steppings[d].fixed) return -1;
    index += along * steppings[d].step;
    rest /= steppings[d].length;
  }
  return index;
}

static struct spots spots_along(struct context *ctx, const struct held_axis *axis, const struct stepping *steppings) {
  struct spots spots = {0, allocate(ctx, axis->count, sizeof(struct spot))};
  for (int64_t element = 0; element < axis->count; element++) {
    int64_t index = place_element(axis, steppings, element);
    if (index >= 0) spots.items[spots.count++] = (struct spot){index, element * axis->stride};
  }
  return spots;
}

static struct spots all_pairs(struct context *ctx, struct spots slow, struct spots fast) {
  struct spots pairs = {0, allocate(ctx, slow.count * fast.count, sizeof(struct spot))};
  for (const struct spot *a = slow.items; a < slow.items + slow.count; a++)
    for (const struct spot *b = fast.items; b < fast.items + fast.count; b++)
      pairs.items[pairs.count++] = (struct spot){a->index + b->index, a->offset + b->offset};
  return pairs;
}

struct spots list_spots(struct context *ctx, const struct holding *holding, unsigned axes,
                        const struct stepping *steppings, int64_t origin) {
  struct spots spots = {1, allocate(ctx, 1, sizeof(struct spot))};
  spots.items[0].index = origin;
  for (int a = 0; a < holding->axis_count; a++) {
    if (!(axes >> a & 1)) continue;
    struct spots before = spots;
    struct spots along = spots_along(ctx, &holding->axes[a], steppings);
    spots = all_pairs(ctx, before, along);
    release(before.items);
    release(along.items);
  }
  return spots;
}
