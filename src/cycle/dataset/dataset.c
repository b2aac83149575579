/* What all data sets have in common: the table of those that are known, finding arrays and attributes, and the
 * conversion of slabs. */
#include "dataset/dataset.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/types.h"
#include "support/locks.h"

/* ---- The table of data sets ---- */

struct datasets {
  struct name_index paths;
  struct dataset **items; /* In the order of the paths. */
};

struct dataset *new_dataset(struct context *ctx, const char *path, const struct medium *medium) {
  struct dataset *dataset = allocate(ctx, 1, sizeof *dataset);
  struct details *details = allocate(ctx, 1, sizeof *details);
  *dataset = (struct dataset){path, medium, .globals = {dataset, path, "", .details = details, .id = NC_GLOBAL}};
  return dataset;
}

struct array *add_array_to(struct context *ctx, struct dataset *dataset, const char *name, nc_type type, int rank) {
  struct array *array = allocate(ctx, 1, sizeof *array);
  struct details *details = allocate(ctx, 1, sizeof *details);
  *array = (struct array){dataset, dataset->path, name, type, rank, .details = details};

  dataset->arrays = make_room(ctx, dataset->arrays, dataset->array_count, sizeof(struct array *));
  dataset->arrays[dataset->array_count++] = array;
  return array;
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(const struct array *const *)a)->name, (*(const struct array *const *)b)->name);
}

void sort_arrays(struct context *ctx, struct dataset *dataset) {
  dataset->by_name = allocate(ctx, dataset->array_count, sizeof(struct array *));
  for (int64_t a = 0; a < dataset->array_count; a++) dataset->by_name[a] = dataset->arrays[a];
  qsort(dataset->by_name, dataset->array_count, sizeof(struct array *), compare_names);
}

void enter_dataset(struct context *ctx, struct dataset *dataset) {
  sort_arrays(ctx, dataset);

  take_lock(TABLES_LOCK);
  if (!ctx->shared->datasets) ctx->shared->datasets = allocate(ctx, 1, sizeof(struct datasets));
  struct datasets *all = ctx->shared->datasets;
  all->items = make_room(ctx, all->items, all->paths.names.count, sizeof(struct dataset *));
  dataset->number = enter_name(ctx, &all->paths, dataset->path);
  all->items[dataset->number] = dataset;
  drop_lock(TABLES_LOCK);
}

const struct dataset *known_dataset(struct context *ctx, const char *path) {
  take_lock(TABLES_LOCK);
  const struct datasets *all = ctx->shared->datasets;
  int64_t number = all ? look_up_index(&all->paths, path) : -1;
  const struct dataset *dataset = number < 0 ? NULL : all->items[number];
  drop_lock(TABLES_LOCK);
  return dataset;
}

/* NULL past the last. */
static const struct dataset *numbered_dataset(const struct context *ctx, int64_t number) {
  take_lock(TABLES_LOCK);
  const struct datasets *all = ctx->shared->datasets;
  const struct dataset *dataset = all && number < all->paths.names.count ? all->items[number] : NULL;
  drop_lock(TABLES_LOCK);
  return dataset;
}

bool check_inputs_unchanged(struct context *ctx) {
  for (int64_t number = 0;; number++) {
    const struct dataset *dataset = numbered_dataset(ctx, number);
    if (!dataset) return true;
    if (dataset->medium->check_unchanged && !dataset->medium->check_unchanged(ctx, dataset)) return false;
  }
}

bool check_writable(struct context *ctx, const struct dataset *dataset) {
  return !dataset->medium->check_writable || dataset->medium->check_writable(ctx, dataset);
}

/* ---- Arrays ---- */

const struct array *find_any_array(const struct dataset *dataset, const char *name) {
  const struct array key = {.name = name + strspn(name, "/")};
  const struct array *wanted = &key;
  struct array **found =
      bsearch(&wanted, dataset->by_name, dataset->array_count, sizeof(struct array *), compare_names);
  return found ? *found : NULL;
}

static bool is_numeric(const struct array *array) { return array->type != NC_CHAR && array->type < NC_STRING; }

const struct array *find_array(const struct dataset *dataset, const char *name) {
  const struct array *array = find_any_array(dataset, name);
  return array && is_numeric(array) ? array : NULL;
}

const struct array *find_beside(struct context *ctx, const struct array *array, const char *name) {
  const struct array *found = NULL;
  for (int end = (int)strlen(array->name); end > 0 && name[0] != '/' && !found; end--)
    if (array->name[end - 1] == '/') found = find_array(array->dataset, format(ctx, "%.*s%s", end, array->name, name));
  return found ? found : find_array(array->dataset, name);
}

const char *why_unlisted(const struct dataset *dataset, const char *name) {
  for (int64_t u = 0; u < dataset->unlisted.count; u++)
    if (same_text(dataset->unlisted.items[u], name + strspn(name, "/"))) return dataset->why_unlisted.items[u];
  return NULL;
}

static bool is_in_group(const struct array *array, const char *group) {
  const char *slash = strrchr(array->name, '/');
  size_t length = slash ? (size_t)(slash - array->name) : 0;
  return strlen(group) == length && strncmp(array->name, group, length) == 0;
}

struct names array_names(struct context *ctx, const struct dataset *dataset, const char *group) {
  struct names names = {0};
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    if (is_numeric(array) && (!group || is_in_group(array, group))) add_name(ctx, &names, array->name);
  }
  return names;
}

bool are_alike(const struct dataset *a, const struct dataset *b) {
  if (a->array_count != b->array_count) return false;
  for (int64_t i = 0; i < a->array_count; i++)
    if (!same_text(a->by_name[i]->name, b->by_name[i]->name)) return false;
  return true;
}

bool has_dimension(const struct dataset *dataset, const char *name) {
  for (int64_t a = 0; a < dataset->array_count; a++)
    if (find_dimension(dataset->arrays[a], name) >= 0) return true;
  return false;
}

const char *shape_text(struct context *ctx, const struct array *array) {
  const char *text = "";
  for (int d = 0; d < array->rank; d++)
    text = format(ctx, "%s%s%s=%zu", text, d ? ", " : "", array->dimensions[d], array->lengths[d]);
  return format(ctx, "(%s)", text);
}

bool same_shape(const struct array *a, const struct array *b) {
  if (a->rank != b->rank) return false;
  for (int d = 0; d < a->rank; d++)
    if (a->lengths[d] != b->lengths[d] || !same_text(a->dimensions[d], b->dimensions[d])) return false;
  return true;
}

int find_dimension(const struct array *array, const char *name) {
  for (int d = 0; d < array->rank; d++)
    if (same_text(array->dimensions[d], name)) return d;
  return -1;
}

/* ---- Attributes ---- */

const struct details *details_of(struct context *ctx, const struct array *array) {
  static const struct details none = {.known = true};
  if (array->details->known || array->dataset->medium->describe(ctx, array)) return array->details;
  make_failure_last(ctx);
  return &none;
}

const struct attribute *find_attribute(struct context *ctx, const struct array *array, const char *name) {
  const struct details *details = details_of(ctx, array);
  for (int64_t a = 0; a < details->attribute_count; a++)
    if (same_text(details->attributes[a].name, name)) return &details->attributes[a];
  return NULL;
}

const char *text_attribute(struct context *ctx, const struct array *array, const char *name) {
  const struct attribute *attribute = find_attribute(ctx, array, name);
  return attribute && attribute->text && *attribute->text ? attribute->text : NULL;
}

double number_attribute(struct context *ctx, const struct array *array, const char *name, double otherwise) {
  const struct attribute *attribute = find_attribute(ctx, array, name);
  double number;
  if (attribute && attribute->text) return parse_number(attribute->text, '.', &number) ? number : otherwise;
  return attribute && attribute->count ? attribute->numbers[0] : otherwise;
}

bool change_attribute(struct context *ctx, const struct array *array, const struct attribute *attribute) {
  const struct medium *medium = array->dataset->medium;
  bool changes = attribute->count > 0;
  if (find_attribute(ctx, array, attribute->name)) changes = true; /* This also reads the details as they were. */
  return !changes || !medium->change_attribute || medium->change_attribute(ctx, array, attribute);
}

/* ---- Slabs ---- */

int64_t slab_size(const struct array *array, const size_t *count) {
  int64_t size = 1;
  for (int d = 0; d < array->rank; d++) size *= (int64_t)count[d];
  return size;
}

static bool fail_on_array(struct context *ctx, const struct array *array, int status) {
  return fail(ctx, "%s: variable %s: %s", array->path, array->name, nc_strerror(status));
}

static bool check_slab(struct context *ctx, const struct array *array, bool has_right_type, const size_t *start,
                       const size_t *count) {
  if (!has_right_type) return fail_on_array(ctx, array, NC_EBADTYPE);
  for (int d = 0; d < array->rank; d++)
    if (start[d] > array->lengths[d] || count[d] > array->lengths[d] - start[d])
      return fail_on_array(ctx, array, NC_EEDGE);
  return true;
}

static bool read_stored(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                        void *stored) {
  return slab_size(array, count) == 0 || array->dataset->medium->read_stored(ctx, array, start, count, stored);
}

static bool write_stored(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                         const void *stored) {
  return slab_size(array, count) == 0 || array->dataset->medium->write_stored(ctx, array, start, count, stored);
}

bool read_doubles(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                  double *raw) {
  if (!check_slab(ctx, array, is_numeric(array), start, count)) return false;

  int64_t size = slab_size(array, count);
  char *stored = (char *)raw + size * (sizeof *raw - type_bytes(array->type));
  if (!read_stored(ctx, array, start, count, stored)) return false;
  widen_numbers(array->type, stored, size, raw);
  return true;
}

bool write_doubles(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                   const double *raw) {
  if (!check_slab(ctx, array, is_numeric(array), start, count)) return false;
  if (array->type == NC_DOUBLE) return write_stored(ctx, array, start, count, raw);

  int64_t size = slab_size(array, count);
  void *stored = allocate(ctx, size, type_bytes(array->type));
  bool ok = narrow_numbers(array->type, raw, size, stored) ? write_stored(ctx, array, start, count, stored)
                                                           : fail_on_array(ctx, array, NC_ERANGE);
  release(stored);
  return ok;
}

bool read_floats(struct context *ctx, const struct array *array, const size_t *start, const size_t *count, float *raw) {
  return check_slab(ctx, array, array->type == NC_FLOAT, start, count) && read_stored(ctx, array, start, count, raw);
}

bool write_floats(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                  const float *raw) {
  return check_slab(ctx, array, array->type == NC_FLOAT, start, count) && write_stored(ctx, array, start, count, raw);
}

bool read_array_characters(struct context *ctx, const struct array *array, const size_t *start, const size_t *count,
                           char *text) {
  return check_slab(ctx, array, array->type == NC_CHAR, start, count) && read_stored(ctx, array, start, count, text);
}

const char *read_array_text(struct context *ctx, const struct array *array, const size_t *start) {
  enum { MOST_BYTES = 4096 };
  if (array->type == NC_STRING) return array->dataset->medium->read_string(ctx, array, start);

  size_t count[MAX_DIMENSIONS];
  for (int d = 0; d < array->rank; d++)
    count[d] = d + 1 < array->rank ? 1 : (size_t)smaller((int64_t)array->lengths[d], MOST_BYTES);
  char *text = allocate(ctx, slab_size(array, count) + 1, 1);
  return read_array_characters(ctx, array, start, count, text) ? text : NULL;
}

void finish_array(struct context *ctx, const struct array *array) {
  if (array->dataset->medium->finish) array->dataset->medium->finish(ctx, array);
}
