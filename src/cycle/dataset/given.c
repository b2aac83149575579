/* The medium of arrays and tables in the caller's memory. */
#include "dataset/given.h"

#include <fnmatch.h>
#include <string.h>

#include "dataset/types.h"
#include "support/locks.h"
#include "support/paths.h"

struct place {
  char *_Atomic data; /* NULL until it is fetched. */
  ptrdiff_t strides[MAX_DIMENSIONS];
};

struct held_array {
  int order[MAX_DIMENSIONS]; /* The caller's number of each dimension. */
  struct place forecast, analysis;
};

struct given {
  struct given_dataset dataset;
  struct held_array *arrays;

  struct given_table table; /* It has no name unless it is given instead. */
};

/* ---- The medium ---- */

/* The caller's function may load the array with netCDF, so it runs under that lock. */
static bool fetch(struct context *ctx, const struct array *array, bool for_analysis, struct place *place) {
  const struct given *given = array->dataset->given;
  take_lock(NETCDF_LOCK);
  if (!place->data) {
    ptrdiff_t strides[MAX_DIMENSIONS] = {0};
    char *data = given->dataset.fetch(array->id, for_analysis, strides, given->dataset.context);
    for (int d = 0; d < array->rank; d++) place->strides[d] = strides[given->arrays[array->id].order[d]];
    place->data = data;
  }
  drop_lock(NETCDF_LOCK);
  return place->data || fail(ctx, "%s: cannot load %s", array->path, array->name);
}

/* With a constant size, each value is one load and one store. */
static inline void copy_values(size_t size, size_t count, const char *from, ptrdiff_t from_stride, char *to,
                               ptrdiff_t to_stride) {
  for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void copy_run(size_t size, size_t count, const char *from, ptrdiff_t from_stride, char *to,
                     ptrdiff_t to_stride) {
  if (from_stride == (ptrdiff_t)size && to_stride == (ptrdiff_t)size)
    memcpy(to, from, count * size);
  else if (size == sizeof(float))
    copy_values(sizeof(float), count, from, from_stride, to, to_stride);
  else if (size == sizeof(double))
    copy_values(sizeof(double), count, from, from_stride, to, to_stride);
  else
    copy_values(size, count, from, from_stride, to, to_stride);
}

/* Copies a slab from the forecast into `stored`, or from there into the analysis. */
static bool copy_slab(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                      char *stored, bool writes) {
  struct held_array *held = &array->dataset->given->arrays[array->id];
  struct place *place = writes ? &held->analysis : &held->forecast;
  if (!place->data && !fetch(ctx, array, writes, place)) return false;

  char *corner = place->data;
  for (int d = 0; d < array->rank; d++) corner += (ptrdiff_t)start[d] * place->strides[d];
  const int last = array->rank - 1;
  const size_t size = type_bytes(array->type);
  const size_t length = last < 0 ? 1 : count[last];
  const ptrdiff_t stride = last < 0 ? 0 : place->strides[last];
  const size_t runs = (size_t)slab_size(array, count) / length;

  for (size_t run = 0; run < runs; run++) {
    char *theirs = corner;
    size_t rest = run;
    for (int d = last - 1; d >= 0; d--) {
      theirs += (ptrdiff_t)(rest % count[d]) * place->strides[d];
      rest /= count[d];
    }
    char *ours = stored + run * length * size;
    if (writes)
      copy_run(size, length, ours, (ptrdiff_t)size, theirs, stride);
    else
      copy_run(size, length, theirs, stride, ours, (ptrdiff_t)size);
  }
  return true;
}

static bool read_stored(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                        void *stored) {
  return copy_slab(ctx, array, start, count, stored, false);
}

static bool write_stored(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                         const void *stored) {
  return copy_slab(ctx, array, start, count, (void *)stored, true);
}

static const struct medium memory = {.read_stored = read_stored, .write_stored = write_stored, IN_EVERY_MEDIUM};

/* ---- The order of the dimensions ---- */

/* Models' files end with a grid's y and x. In memory only the names tell which those are. */
enum precedence { OTHER, ALONG_Y, ALONG_X, PRECEDENCES };

static enum precedence precedence_of(const struct given_array *array, int d) {
  static const char *const patterns[PRECEDENCES][8] = {
      [ALONG_Y] = {"y*", "*lat*", "j", "nj", "ny*", "grid_y*", "south_north*", "eta_*"},
      [ALONG_X] = {"x*", "*lon*", "i", "ni", "nx*", "grid_x*", "west_east*", "xi_*"}};
  if (array->type == NC_CHAR) return OTHER;
  for (enum precedence axis = ALONG_Y; axis <= ALONG_X; axis++)
    for (int p = 0; p < LENGTH(patterns[axis]); p++)
      if (fnmatch(patterns[axis][p], array->dimensions[d], FNM_CASEFOLD) == 0) return axis;
  return OTHER;
}

static void order_dimensions(const struct given_array *array, int *order) {
  int counts[PRECEDENCES] = {0};
  for (int d = 0; d < array->rank; d++) counts[precedence_of(array, d)]++;
  bool is_grid = counts[ALONG_Y] == 1 && counts[ALONG_X] == 1;

  int placed = 0;
  for (enum precedence precedence = OTHER; precedence < PRECEDENCES; precedence++)
    for (int d = 0; d < array->rank; d++)
      if ((is_grid ? precedence_of(array, d) : OTHER) == precedence) order[placed++] = d;
}

/* ---- Giving ---- */

static bool new_given(struct context *ctx, const char *name, struct dataset **dataset) {
  if (known_dataset(ctx, name)) return fail(ctx, "two data sets are named %s", name);
  *dataset = new_dataset(ctx, name, &memory);
  (*dataset)->given = allocate(ctx, 1, sizeof(struct given));
  (*dataset)->globals.details->known = true;
  add_virtual_path(ctx, name);
  return true;
}

static void give_attributes(struct array *array, int64_t count, const struct attribute *attributes) {
  array->details->attribute_count = count;
  array->details->attributes = attributes;
  array->details->known = true;
}

static bool give_array(struct context *ctx, struct dataset *dataset, int id) {
  const struct given_array *given = &dataset->given->dataset.arrays[id];
  if (given->rank > MAX_DIMENSIONS || type_bytes(given->type) == 0)
    return fail(ctx, "%s: %s must hold numbers or characters, along %d dimensions at most", dataset->path, given->name,
                MAX_DIMENSIONS);

  struct array *array = add_array_to(ctx, dataset, given->name, given->type, given->rank);
  array->id = id;
  give_attributes(array, given->attribute_count, given->attributes);

  int *order = dataset->given->arrays[id].order;
  order_dimensions(given, order);
  for (int d = 0; d < given->rank; d++) {
    array->dimensions[d] = given->dimensions[order[d]];
    array->lengths[d] = given->lengths[order[d]];
  }
  return true;
}

bool give_dataset(struct context *ctx, const struct given_dataset *given) {
  struct dataset *dataset;
  if (!new_given(ctx, given->name, &dataset)) return false;
  dataset->given->dataset = *given;
  dataset->given->arrays = allocate(ctx, given->array_count, sizeof(struct held_array));
  give_attributes(&dataset->globals, given->attribute_count, given->attributes);

  for (int id = 0; id < given->array_count; id++)
    if (!give_array(ctx, dataset, id)) return false;
  enter_dataset(ctx, dataset);
  return true;
}

static bool check_codes(struct context *ctx, const struct given_table *table, const struct given_column *column) {
  for (int64_t row = 0; column->content == GIVEN_TEXTS && row < table->row_count; row++)
    if (column->codes[row] < -1 || column->codes[row] >= column->text_count)
      return fail(ctx, "%s, row %lld: the column %s has the code %d, but only %lld texts", table->name,
                  (long long)row + 1, column->title, column->codes[row], (long long)column->text_count);
  return true;
}

bool give_table(struct context *ctx, const struct given_table *given) {
  for (int64_t c = 0; c < given->column_count; c++)
    if (!check_codes(ctx, given, &given->columns[c])) return false;

  struct dataset *dataset;
  if (!new_given(ctx, given->name, &dataset)) return false;
  dataset->given->table = *given;
  enter_dataset(ctx, dataset);
  return true;
}

const struct given_table *find_given_table(struct context *ctx, const char *name) {
  const struct dataset *dataset = known_dataset(ctx, name);
  return dataset && dataset->given && dataset->given->table.name ? &dataset->given->table : NULL;
}
