#include "dataset/given.h"

#include <fnmatch.h>
#include <string.h>

struct place {
  char *data;
  ptrdiff_t strides[MAX_DIMENSIONS];
};

struct held_array {
  int order[MAX_DIMENSIONS]; /* the caller's number of each dimension */
  struct place places[2];    /* the forecast's and the analysis' */
};

struct given {
  struct given_dataset dataset;
  struct held_array *arrays;
  const char *text; /* of a table */
  size_t length;
  FILE *stream;
};

/* NULL after a failure. */
static const struct place *place_of(struct context *ctx, const struct array *array, bool for_analysis) {
  const struct given *given = array->dataset->given;
  struct held_array *held = &given->arrays[array->id];
  struct place *place = &held->places[for_analysis];
  ptrdiff_t strides[MAX_DIMENSIONS];
  if (place->data) return place;
  if (!(place->data = given->dataset.fetch(array->id, for_analysis, strides, given->dataset.context)))
    return record_failure(ctx, "%s: cannot load %s", array->path, array->name), NULL;
  for (int d = 0; d < array->rank; d++) place->strides[d] = strides[held->order[d]];
  return place;
}

#define FOR_EACH_TYPE(DO) \
  DO(NC_BYTE, int8_t)     \
  DO(NC_UBYTE, uint8_t)   \
  DO(NC_SHORT, int16_t)   \
  DO(NC_USHORT, uint16_t) \
  DO(NC_INT, int32_t)     \
  DO(NC_UINT, uint32_t) DO(NC_INT64, int64_t) DO(NC_UINT64, uint64_t) DO(NC_FLOAT, float) DO(NC_DOUBLE, double)

#define COPY_RUN(code, type)                                                        \
  case code:                                                                        \
    for (size_t i = 0; i < count; i++, at += stride) {                              \
      type value = from ? (type)from[i] : 0;                                        \
      memcpy(from ? (void *)at : &value, from ? (void *)&value : at, sizeof value); \
      if (into) into[i] = (double)value;                                            \
    }                                                                               \
    break;

/* One of `from` and `into` is NULL. */
static void copy_run(nc_type type, char *at, ptrdiff_t stride, size_t count, const double *from, double *into) {
  switch (type) {
    FOR_EACH_TYPE(COPY_RUN)
    default: break;
  }
}

static bool copy_slab(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                      const double *from, double *into) {
  const struct place *place = place_of(ctx, array, from != NULL);
  int last = array->rank - 1;
  size_t runs = 1, length = last < 0 ? 1 : count[last];
  for (int d = 0; d < last; d++) runs *= count[d];
  for (size_t run = 0; place && run < runs; run++) {
    char *at = place->data;
    size_t rest = run;
    for (int d = last; d >= 0; d--) {
      at += (ptrdiff_t)(start[d] + (d < last ? rest % count[d] : 0)) * place->strides[d];
      if (d < last) rest /= count[d];
    }
    copy_run(array->type, at, last < 0 ? 0 : place->strides[last], length, from ? from + run * length : NULL,
             into ? into + run * length : NULL);
  }
  return place != NULL;
}

static bool read_raw(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                     double *raw) {
  return copy_slab(ctx, array, start, count, NULL, raw);
}

static bool write_raw(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                      const double *raw) {
  return copy_slab(ctx, array, start, count, raw, NULL);
}

static const char *read_text(struct context *ctx, const struct array *array, const size_t *start) {
  const struct place *place = place_of(ctx, array, false);
  if (!place) return NULL;
  const char *at = place->data;
  int last = array->rank - 1;
  char *text = allocate(ctx, last < 0 ? 1 : (int64_t)array->lengths[last] + 1, 1);
  for (int d = 0; d < last; d++) at += (ptrdiff_t)start[d] * place->strides[d];
  for (size_t i = 0; last >= 0 && i < array->lengths[last]; i++) text[i] = at[(ptrdiff_t)i * place->strides[last]];
  return text;
}

static bool read_characters(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                            char *text) {
  struct array bytes = *array;
  int64_t size = 1;
  for (int d = 0; d < array->rank; d++) size *= (int64_t)count[d];
  double *codes = allocate(ctx, size, sizeof *codes);
  bytes.type = NC_BYTE;
  bool ok = copy_slab(ctx, &bytes, start, count, NULL, codes);
  for (int64_t i = 0; i < size; i++) text[i] = (char)codes[i];
  release(codes);
  return ok;
}

static const struct medium memory = {NULL, read_raw, write_raw, read_text, read_characters};

/* Models' files end with a grid's y and x, and a vector's components follow those. In memory only the names tell. */
static int precedence_of(const struct given_array *array, int d) {
  const char *name = array->dimensions[d];
  if (array->type == NC_CHAR) return 0;
  for (int axis = 0; axis < 2; axis++) {
    static const char *const patterns[2][8] = {{"y*", "*lat*", "j", "nj", "ny*", "grid_y*", "south_north*", "eta_*"},
                                               {"x*", "*lon*", "i", "ni", "nx*", "grid_x*", "west_east*", "xi_*"}};
    for (int p = 0; p < LENGTH(patterns[axis]); p++)
      if (fnmatch(patterns[axis][p], name, FNM_CASEFOLD) == 0) return 1 + axis;
  }
  return 0;
}

static void order_dimensions(const struct given_array *array, int *order) {
  int counts[3] = {0};
  for (int d = 0; d < array->rank; d++) counts[precedence_of(array, d)]++;
  bool is_grid = counts[1] == 1 && counts[2] == 1;
  for (int precedence = 0, placed = 0; precedence < 3; precedence++)
    for (int d = 0; d < array->rank; d++)
      if ((is_grid ? precedence_of(array, d) : 0) == precedence) order[placed++] = d;
}

static struct dataset *new_given(struct context *ctx, const char *name) {
  if (known_dataset(ctx, name)) return record_failure(ctx, "two data sets are named %s", name), NULL;
  struct dataset *dataset = new_dataset(ctx, name, &memory);
  dataset->given = allocate(ctx, 1, sizeof *dataset->given);
  dataset->globals.details->known = true;
  return dataset;
}

bool give_dataset(struct context *ctx, const struct given_dataset *given) {
  struct dataset *dataset = new_given(ctx, given->name);
  if (!dataset) return false;
  *dataset->given = (struct given){*given, allocate(ctx, given->array_count, sizeof(struct held_array))};
  *dataset->globals.details = (struct details){true, false, given->attribute_count, given->attributes, {0}};
  for (const struct given_array *from = given->arrays; from < given->arrays + given->array_count; from++) {
    if (from->rank > MAX_DIMENSIONS || from->type < NC_BYTE || from->type > NC_UINT64)
      return fail(ctx, "%s: %s must hold numbers or characters, along %d dimensions at most", given->name, from->name,
                  MAX_DIMENSIONS);
    struct array *array = add_array_to(ctx, dataset, from->name, from->type, from->rank);
    int *order = dataset->given->arrays[array->id = (int)(from - given->arrays)].order;
    order_dimensions(from, order);
    *array->details = (struct details){true, false, from->attribute_count, from->attributes, {0}};
    for (int d = 0; d < from->rank; d++)
      array->dimensions[d] = from->dimensions[order[d]], array->lengths[d] = from->lengths[order[d]];
  }
  enter_dataset(ctx, dataset);
  return true;
}

bool give_table(struct context *ctx, const char *name, const char *text, size_t length) {
  struct dataset *dataset = new_given(ctx, name);
  if (!dataset) return false;
  dataset->given->text = text, dataset->given->length = length;
  enter_dataset(ctx, dataset);
  return true;
}

static void close_table(void *what) {
  const struct given *given = what;
  if (given->stream) fclose(given->stream);
}

FILE *open_given_table(struct context *ctx, const char *name) {
  const struct dataset *dataset = known_dataset(ctx, name);
  struct given *given = dataset ? dataset->given : NULL;
  if (!given || !given->text) return NULL;
  close_later(ctx, close_table, given);
  if (!(given->stream = fmemopen((void *)given->text, given->length, "r")))
    record_failure(ctx, "there is no memory to read %s", name), give_up(ctx);
  return given->stream;
}
