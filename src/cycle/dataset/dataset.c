#include "dataset/dataset.h"

#include <stdlib.h>
#include <string.h>

struct datasets {
  struct name_index paths;
  struct dataset **items;
};

struct dataset *new_dataset(struct context *ctx, const char *path, const struct medium *medium) {
  struct dataset *dataset = allocate(ctx, 1, sizeof *dataset);
  *dataset = (struct dataset){path, medium};
  dataset->globals =
      (struct array){dataset, path, "", .details = allocate(ctx, 1, sizeof(struct details)), .id = NC_GLOBAL};
  return dataset;
}

struct array *add_array_to(struct context *ctx, struct dataset *dataset, const char *name, nc_type type, int rank) {
  struct array *array = allocate(ctx, 1, sizeof *array);
  *array =
      (struct array){dataset, dataset->path, name, type, rank, .details = allocate(ctx, 1, sizeof(struct details))};
  dataset->arrays = make_room(ctx, dataset->arrays, dataset->array_count, sizeof(struct array *));
  return dataset->arrays[dataset->array_count++] = array;
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(const struct array *const *)a)->name, (*(const struct array *const *)b)->name);
}

void enter_dataset(struct context *ctx, struct dataset *dataset) {
  dataset->by_name = allocate(ctx, dataset->array_count, sizeof(struct array *));
  for (int64_t a = 0; a < dataset->array_count; a++) dataset->by_name[a] = dataset->arrays[a];
  qsort(dataset->by_name, dataset->array_count, sizeof(struct array *), compare_names);
  if (!ctx->datasets) ctx->datasets = allocate(ctx, 1, sizeof *ctx->datasets);
  struct datasets *all = ctx->datasets;
  all->items = make_room(ctx, all->items, all->paths.names.count, sizeof(struct dataset *));
  dataset->number = enter_name(ctx, &all->paths, dataset->path);
  all->items[dataset->number] = dataset;
}

const struct dataset *known_dataset(struct context *ctx, const char *path) {
  int64_t index = ctx->datasets ? look_up_index(&ctx->datasets->paths, path) : -1;
  return index < 0 ? NULL : ctx->datasets->items[index];
}

const struct array *find_any_array(const struct dataset *dataset, const char *name) {
  const struct array key = {.name = name + strspn(name, "/")}, *wanted = &key;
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

struct names array_names(struct context *ctx, const struct dataset *dataset, const char *group) {
  struct names names = {0};
  size_t length = strlen(group);
  for (int64_t a = 0; a < dataset->array_count; a++) {
    const char *name = dataset->arrays[a]->name, *slash = strrchr(name, '/');
    if (is_numeric(dataset->arrays[a]) && (size_t)(slash ? slash - name : 0) == length && !strncmp(name, group, length))
      add_name(ctx, &names, name);
  }
  return names;
}

bool are_alike(const struct dataset *a, const struct dataset *b) {
  for (int64_t i = 0; i < a->array_count && a->array_count == b->array_count; i++)
    if (!same_text(a->by_name[i]->name, b->by_name[i]->name)) return false;
  return a->array_count == b->array_count;
}

bool has_dimension(const struct dataset *dataset, const char *name) {
  for (int64_t a = 0; a < dataset->array_count; a++)
    if (find_dimension(dataset->arrays[a], name) >= 0) return true;
  return false;
}

const struct details *details_of(struct context *ctx, const struct array *array) {
  if (!array->details->known && !array->dataset->medium->describe(ctx, array)) give_up(ctx);
  array->details->known = true;
  return array->details;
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

const char *shape_text(struct context *ctx, const struct array *array) {
  const char *text = "";
  for (int d = 0; d < array->rank; d++)
    text = format(ctx, "%s%s%s=%zu", text, d ? ", " : "", array->dimensions[d], array->lengths[d]);
  return format(ctx, "(%s)", text);
}

bool same_shape(const struct array *a, const struct array *b) {
  for (int d = 0; d < a->rank && a->rank == b->rank; d++)
    if (a->lengths[d] != b->lengths[d] || !same_text(a->dimensions[d], b->dimensions[d])) return false;
  return a->rank == b->rank;
}

int find_dimension(const struct array *array, const char *name) {
  for (int d = 0; d < array->rank; d++)
    if (same_text(array->dimensions[d], name)) return d;
  return -1;
}
