/* The medium of arrays and tables in the caller's memory. */
#include "dataset/given.h"

#include <fnmatch.h>
#include <string.h>

#include "dataset/types.h"
#include "support/locks.h"
#include "support/paths.h"

struct ordering {
  int order[MAX_DIMENSIONS]; /* The caller's number of each dimension. */
};

struct given {
  struct given_dataset dataset;
  struct ordering *arrays;
  atomic_bool has_changed;

  struct given_table table; /* It has no name unless it is given instead. */
};

static const struct given_array *given_of(const struct array *array) {
  return &array->dataset->given->dataset.arrays[array->id];
}

const struct holding *holding_of(const struct array *array) {
  return array->dataset->given && !given_of(array)->read ? &given_of(array)->holding : NULL;
}

int callers_dimension(const struct array *array, int dimension) {
  return array->dataset->given->arrays[array->id].order[dimension];
}

bool check_changeable(struct context *ctx, const struct array *array) {
  if (!given_of(array)->is_read_only) return true;
  return fail(ctx, "%s: the analysis changes %s, so it must be a field, or a stream that can be written", array->path,
              array->name);
}

void note_change(const struct array *array) { array->dataset->given->has_changed = true; }

bool has_changed(struct context *ctx, const char *name) {
  const struct dataset *dataset = known_dataset(ctx, name);
  return dataset && dataset->given && dataset->given->has_changed;
}

/* ---- The medium ---- */

/* A slab as the caller has it: its first value, and the strides in bytes along the array's dimensions. */
struct place {
  char *corner;
  ptrdiff_t strides[MAX_DIMENSIONS];
};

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

/* Copies a slab from the caller's place into `stored`, or back. */
static void copy_slab(const struct array *array, const size_t *count, const struct place *place, char *stored,
                      bool writes) {
  const int last = array->rank - 1;
  const size_t size = type_bytes(array->type);
  const size_t length = last < 0 ? 1 : count[last];
  const ptrdiff_t stride = last < 0 ? 0 : place->strides[last];
  const size_t runs = (size_t)slab_size(array, count) / length;

  for (size_t run = 0; run < runs; run++) {
    char *theirs = place->corner;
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
}

/* The caller's function may use netCDF, so it runs under that lock. */
static bool transfer_box(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                         void *values, bool writes) {
  const struct given_array *given = given_of(array);
  int64_t own_start[MAX_DIMENSIONS] = {0};
  int64_t own_count[MAX_DIMENSIONS] = {0};
  for (int d = 0; d < array->rank; d++) {
    own_start[callers_dimension(array, d)] = (int64_t)start[d];
    own_count[callers_dimension(array, d)] = (int64_t)count[d];
  }

  box_transfer transfer = writes ? given->write : given->read;
  if (LOCKED(NETCDF_LOCK, transfer(given->context, own_start, own_count, values)) == 0) return true;
  return fail(ctx, "%s: cannot %s %s", array->path, writes ? "write" : "load", array->name);
}

static bool move_streamed_slab(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                               char *stored, bool writes) {
  struct place box = {0};
  bool is_reordered = false;
  for (int d = 0; d < array->rank; d++) {
    is_reordered |= callers_dimension(array, d) != d;
    box.strides[d] = (ptrdiff_t)type_bytes(array->type);
    for (int other = 0; other < array->rank; other++)
      if (callers_dimension(array, other) > callers_dimension(array, d)) box.strides[d] *= (ptrdiff_t)count[other];
  }
  if (!is_reordered) return transfer_box(ctx, array, start, count, stored, writes);

  box.corner = allocate(ctx, slab_size(array, count), type_bytes(array->type));
  if (writes) copy_slab(array, count, &box, stored, true);
  bool ok = transfer_box(ctx, array, start, count, box.corner, writes);
  if (ok && !writes) copy_slab(array, count, &box, stored, false);
  release(box.corner);
  return ok;
}

static bool move_slab(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                      char *stored, bool writes) {
  const struct holding *holding = holding_of(array);
  if (!holding) return move_streamed_slab(ctx, array, start, count, stored, writes);
  if (holding->is_split)
    return fail(ctx, "%s: every rank needs all of %s, so it must be a constant and not a field", array->path,
                array->name);

  struct place place = {holding->data};
  for (int d = 0; d < array->rank; d++) {
    place.strides[d] = holding->axes[callers_dimension(array, d)].stride;
    place.corner += (ptrdiff_t)start[d] * place.strides[d];
  }
  copy_slab(array, count, &place, stored, writes);
  return true;
}

static bool read_stored(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                        void *stored) {
  return move_slab(ctx, array, start, count, stored, false);
}

static bool write_stored(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                         const void *stored) {
  if (!check_changeable(ctx, array)) return false;
  note_change(array);
  return move_slab(ctx, array, start, count, (void *)stored, true);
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
    if (given->chunks) array->details->chunks[d] = given->chunks[order[d]];
  }
  array->details->chunked = given->chunks != NULL;
  return true;
}

bool give_dataset(struct context *ctx, const struct given_dataset *given) {
  struct dataset *dataset;
  if (!new_given(ctx, given->name, &dataset)) return false;
  dataset->given->dataset = *given;
  dataset->given->arrays = allocate(ctx, given->array_count, sizeof(struct ordering));
  give_attributes(&dataset->globals, given->attribute_count, given->attributes);

  for (int id = 0; id < given->array_count; id++)
    if (!give_array(ctx, dataset, id)) return false;
  enter_dataset(ctx, dataset);
  return true;
}

bool give_table(struct context *ctx, const struct given_table *given) {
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
