/* Matches dimensions by their names, their order or their lengths, since a grid file often has names of its own. */
#include "state/files/companion.h"

const struct array *find_for_tile(const struct file_list *files, const struct storage *storage, int64_t tile,
                                  const char *name) {
  int64_t number = storage->tile_numbers[tile];
  const struct array *fallback = NULL;
  for (int64_t f = 0; f < files->count; f++) {
    const struct ensemble_file *file = &files->items[f];
    const struct array *array = array_in_file(file, name);
    if (!array) continue;
    if (file->tile == number) return array;

    /* A lone tile may be numbered on one side only. */
    if (!fallback && storage->tile_count == 1 && (file->tile == NO_TILE || number == NO_TILE)) fallback = array;
  }
  return fallback;
}

struct companion find_companion(struct context *ctx, const struct file_list *grid_files, const struct storage *storage,
                                const char *name) {
  const struct array *beside = find_beside(ctx, storage->array, name);
  if (beside) return (struct companion){.array = beside};
  return (struct companion){.array = find_for_tile(grid_files, storage, 0, name), .in_grid_file = true};
}

/* ---- Matching the dimensions ---- */

/* The one spatial dimension of this length whose name the array's file does not know, or -1. */
static int dimension_of_length(const struct storage *storage, const struct array *array, size_t length) {
  int found = -1;
  for (int d = 0; d < storage->array->rank; d++) {
    if (!is_spatial(storage, d) || storage->array->lengths[d] != length) continue;
    if (has_dimension(array->dataset, storage->array->dimensions[d])) continue;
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

    if (match < 0) {
      if (length != 1) spare--;
      if (spare < 0) return false;
      continue;
    }
    if (storage->array->lengths[match] != length || (taken >> match & 1)) return false;
    taken |= 1u << match;
  }
  return true;
}

/* The last spatial dimension up to `last` whose length is not 1, or -1. */
static int last_long_dimension(const struct storage *storage, int last) {
  while (last >= 0 && (!is_spatial(storage, last) || storage->array->lengths[last] == 1)) last--;
  return last;
}

/* A single dimension would too easily match by chance, so this needs two. Their lengths may differ by `slack`. */
static bool match_by_order(const struct storage *storage, const struct array *array, size_t slack, int spare,
                           int *along) {
  const size_t *lengths = storage->array->lengths;
  int next = storage->array->rank - 1;
  int matched = 0;
  for (int d = array->rank - 1; d >= 0; d--) {
    size_t length = array->lengths[d];
    along[d] = -1;
    if (length == 1) continue;

    int named = find_dimension(storage->array, array->dimensions[d]);
    if (named >= 0 && !is_spatial(storage, named)) {
      along[d] = named;
      if (lengths[named] != length) return false;
      continue;
    }

    next = last_long_dimension(storage, next);
    if (next < 0) {
      spare--;
      if (spare < 0) return false;
      continue;
    }
    if (named >= 0 && named != next) return false;
    if (lengths[next] > length + slack || length > lengths[next] + slack) return false;
    along[d] = next--;
    matched++;
  }
  return matched >= 2;
}

static bool match_dimensions(const struct storage *storage, const struct array *array, int matching, int spare,
                             int *along) {
  if (matching & STAGGERED) return match_by_order(storage, array, 1, spare, along);
  if (match_by_name(storage, array, false, 0, along)) return true;
  if ((matching & BY_ORDER) && match_by_order(storage, array, 0, spare, along)) return true;
  return match_by_name(storage, array, matching & BY_LENGTH, spare, along);
}

bool fit_companion(const struct storage *storage, int matching, int spare, struct companion *companion) {
  companion->span_count = 0;
  if (!match_dimensions(storage, companion->array, matching, spare, companion->along)) return false;

  for (int d = 0; d < storage->array->rank; d++) {
    if (!is_spatial(storage, d) || companion_dimension(companion, d) < 0) continue;
    if (companion->span_count < MAX_SPANS) companion->spans[companion->span_count] = d;
    companion->span_count++;
  }
  return true;
}

/* ---- A companion that has been fitted ---- */

bool lies_along_levels(const struct storage *storage, const struct companion *companion) {
  if (companion->span_count != 1) return false;
  int span = companion->spans[0];
  int level = storage->layout.place[LEVEL];
  if (level >= 0) return span == level || is_further(storage, span);
  return role_of(&storage->layout, span) == ROLES && span != storage->face && !is_further(storage, span);
}

int companion_dimension(const struct companion *companion, int dimension) {
  for (int d = 0; dimension >= 0 && d < companion->array->rank; d++)
    if (companion->along[d] == dimension) return d;
  return -1;
}

void companion_start(const struct storage *storage, const struct companion *companion, size_t member, size_t *start) {
  for (int d = 0; d < companion->array->rank; d++) {
    int along = companion->along[d];
    if (along < 0)
      start[d] = 0;
    else
      start[d] = along == storage->layout.place[MEMBER] ? member : storage->layout.fixed[along];
  }
}
