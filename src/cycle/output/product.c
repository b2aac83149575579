#include "output/product.h"

#include <math.h>
#include <string.h>

#include "dataset/netcdf_file.h"
#include "output/gather.h"
#include "support/ranks.h"

static const char *printable_lines(struct context *ctx, const char *text) {
  char *rest = format(ctx, "%s", text), *shown = allocate(ctx, (int64_t)strlen(text) + 1, 4), *end = shown;
  for (const char *line; (line = strsep(&rest, "\n"));)
    end = stpcpy(stpcpy(end, printable(ctx, line)), rest ? "\n" : "");
  return shown;
}

static void abandon(void *what) {
  const struct product *product = what;
  if (product->file >= 0) LOCKED(NETCDF_LOCK, nc_abort(product->file));
}

bool note_status(struct product *product, int status) {
  product->status = status;
  if (status != NC_NOERR) product->cause = netcdf_cause(status);
  return true;
}

static struct product *new_product(struct context *ctx, const struct staging *staging, const char *name) {
  struct product *product = allocate(ctx, 1, sizeof *product);
  *product = (struct product){format(ctx, "%s/%s", staging->directory, name), -1, -1, NC_NOERR};
  close_later(ctx, abandon, product);
  return product;
}

struct product *begin_copy(struct context *ctx, const struct staging *staging, const char *name) {
  struct product *product = new_product(ctx, staging, name);
  NETCDF(ctx, product, nc_open(staged_path(ctx, staging, name), NC_WRITE, &product->file));
  product->group = product->file;
  return product;
}

struct product *begin_product(struct context *ctx, const kairos_parameters *settings, const struct staging *staging,
                              const char *name) {
  struct product *product = new_product(ctx, staging, name);
  const char *text = "";
  kairos_parameters_describe(settings, &text);
  text = printable_lines(ctx, text);
  NETCDF(ctx, product, nc_create(staged_path(ctx, staging, name), NC_NETCDF4 | NC_NOCLOBBER, &product->file));
  product->group = product->file;
  NETCDF(ctx, product, nc_put_att_int(product->file, NC_GLOBAL, "format_version", NC_INT, 1, &(int){FORMAT_VERSION}));
  add_text(ctx, product, NC_GLOBAL, "kairos_version", kairos_version());
  NETCDF(ctx, product, nc_put_att_text(product->file, NC_GLOBAL, "configuration", strlen(text), text));
  return product;
}

struct waiting {
  int group, id;
  const double *values;
};

/* The values must last until the end. */
static void put_later(struct context *ctx, struct product *product, int id, const double *values) {
  product->waiting = make_room(ctx, product->waiting, product->waiting_count, sizeof *product->waiting);
  product->waiting[product->waiting_count++] = (struct waiting){product->group, id, values};
}

bool end_product(struct context *ctx, struct product *product) {
  for (const struct waiting *array = product->waiting; array && array < product->waiting + product->waiting_count;
       array++)
    NETCDF(ctx, product, nc_put_var_double(array->group, array->id, array->values));
  int status = product->file < 0 ? NC_NOERR : LOCKED(NETCDF_LOCK, nc_close(product->file));
  product->file = -1;
  NETCDF(ctx, product, status);
  return agree(ctx, product->status == NC_NOERR || fail(ctx, "%s: %s", product->path, product->cause));
}

bool open_product(struct context *ctx, const char *path, const struct dataset **dataset) {
  if (!open_dataset(ctx, path, dataset)) return false;
  double version = number_attribute(ctx, &(*dataset)->globals, "format_version", 0);
  if (version == FORMAT_VERSION) return true;
  return version != 0
             ? fail(ctx, "%s has format version %g, and this Kairos reads version %d", path, version, FORMAT_VERSION)
             : fail(ctx, "%s has no format_version, so Kairos did not write it", path);
}

void enter_group(struct context *ctx, struct product *product, int parent, const char *name) {
  NETCDF(ctx, product, nc_def_grp(parent, name, &product->group));
}

int add_dimension(struct context *ctx, struct product *product, const char *name, int64_t length) {
  int id = -1;
  NETCDF(ctx, product, nc_def_dim(product->group, name, length, &id));
  return id;
}

void add_text(struct context *ctx, struct product *product, int array, const char *name, const char *text) {
  if (!text) return;
  text = printable(ctx, text);
  NETCDF(ctx, product, nc_put_att_text(product->group, array, name, strlen(text), text));
}

int add_array(struct context *ctx, struct product *product, const char *name, nc_type type, int rank,
              const int *dimensions, const char *meaning, const char *units) {
  int id = -1;
  NETCDF(ctx, product, nc_def_var(product->group, name, type, rank, dimensions, &id));
  if (type == NC_FLOAT || type == NC_DOUBLE)
    NETCDF(ctx, product, nc_put_att_double(product->group, id, "_FillValue", type, 1, &(double){NAN}));
  add_text(ctx, product, id, "long_name", meaning);
  add_text(ctx, product, id, "units", units);
  return id;
}

void add_names(struct context *ctx, struct product *product, const char *name, int dimension, struct names names,
               const char *meaning) {
  int id = add_array(ctx, product, name, NC_STRING, 1, &dimension, meaning, NULL);
  struct names shown = {0};
  for (int64_t i = 0; i < names.count; i++) add_name(ctx, &shown, printable(ctx, names.items[i]));
  if (names.count) NETCDF(ctx, product, nc_put_var_string(product->group, id, shown.items));
}

const char *map_name(struct context *ctx, const struct variable *variable) {
  char *name = format(ctx, "%s", variable->name + strspn(variable->name, "/"));
  for (char *slash = name; (slash = strchr(slash, '/'));) *slash = '.';
  return name;
}

const char *axis_name(const struct grid *grid, int axis) {
  return grid->sphere ? (axis ? "latitude" : "longitude") : (axis ? "y" : "x");
}

struct layout map_layout(const struct field *field, struct array *shape) {
  struct layout layout = NO_LAYOUT;
  int64_t extents[ROLES] = {field->members, field->levels, field->grid->shape[0], field->grid->shape[1]};
  *shape = (struct array){0};
  for (int role = 0; role < ROLES; role++) {
    if (role < ROW ? extents[role] == 1 : !field->grid->dimensions[role - ROW]) continue;
    layout.place[role] = shape->rank;
    shape->lengths[shape->rank++] = extents[role];
  }
  return layout;
}

static void add_grid(struct context *ctx, struct product *product, struct map *map) {
  const struct grid *grid = map->grid;
  for (int d = 0; d < 2; d++) {
    const char *name = grid->kind == REGULAR        ? axis_name(grid, grid->along[0] != d)
                       : grid->kind == UNSTRUCTURED ? "cell"
                       : d                          ? "column"
                                                    : "row";
    if (grid->dimensions[d]) map->dimensions[ROW + d] = add_dimension(ctx, product, name, grid->shape[d]);
  }
  for (int axis = 0; axis < grid->axes; axis++) {
    int first = grid->kind == REGULAR ? ROW + grid->along[axis] : grid->kind == CURVILINEAR ? ROW : COLUMN;
    int id = add_array(ctx, product, axis_name(grid, axis), NC_DOUBLE, grid->kind == CURVILINEAR ? 2 : 1,
                       map->dimensions + first, grid->names[axis], grid->units[axis]);
    put_later(ctx, product, id, grid->coordinates[axis]);
  }
}

struct map begin_map(struct context *ctx, struct product *product, int parent, const struct variable *variable) {
  struct map map = {variable->grid, {-1, -1, -1, -1}, variable->state.levels, -1};
  enter_group(ctx, product, parent, map_name(ctx, variable));
  add_grid(ctx, product, &map);
  if (variable->state.levels == 1) return map;
  map.dimensions[LEVEL] = add_dimension(ctx, product, "level", variable->state.levels);
  if (!variable->axis.values || variable->copies > 1) return map;
  int id =
      add_array(ctx, product, "level", NC_DOUBLE, 1, &map.dimensions[LEVEL], variable->axis.name, variable->axis.units);
  put_later(ctx, product, id, variable->axis.values);
  return map;
}

static void store_slab(struct context *ctx, void *destination, const struct slab *slab, const double *values) {
  const struct map_array *to = destination;
  NETCDF(ctx, to->product, nc_put_vara_double(to->group, to->id, slab->file_start, slab->file_count, values));
}

struct map_array add_map(struct context *ctx, struct product *product, struct map *map, const char *name, nc_type type,
                         const struct field *field, const char *meaning, const char *units) {
  struct array shape;
  struct layout layout = map_layout(field, &shape);
  if (field->levels > 1 && field->levels != map->levels && map->layer < 0)
    map->layer = add_dimension(ctx, product, "layer", field->levels);
  if (field->members > 1) map->dimensions[MEMBER] = add_dimension(ctx, product, "member", field->members);
  int dimensions[ROLES];
  for (int d = 0; d < shape.rank; d++)
    dimensions[d] =
        d == layout.place[LEVEL] && field->levels != map->levels ? map->layer : map->dimensions[role_of(&layout, d)];
  int id = add_array(ctx, product, name, type, shape.rank, dimensions, meaning, units);
  if (map->grid->kind != REGULAR)
    add_text(ctx, product, id, "coordinates", format(ctx, "%s %s", axis_name(map->grid, 0), axis_name(map->grid, 1)));
  return (struct map_array){product, product->group, id};
}

void put_map(struct context *ctx, struct map_array array, const struct field *field) {
  struct array shape;
  struct layout layout = map_layout(field, &shape);
  struct slabs slabs = plan_slabs(&shape, &layout, NULL);
  gather_field(ctx, field, &slabs, 1, store_slab, &array);
}
