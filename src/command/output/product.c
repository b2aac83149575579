#include "command/output/product.h"

#include <math.h>
#include <string.h>

#include "command/output/gather.h"
#include "command/support/ranks.h"

static const char *printable_lines(const char *text) {
  char *rest = format("%s", text), *shown = lasting((int64_t)strlen(text) + 1, 4), *end = shown;
  for (const char *line; (line = strsep(&rest, "\n"));) end = stpcpy(stpcpy(end, printable(line)), rest ? "\n" : "");
  return shown;
}

struct product begin_product(const struct analysis *analysis, const struct staging *staging, const char *name) {
  struct product product = {format("%s/%s", staging->directory, name), -1, -1, NC_NOERR};
  const char *settings = "";
  kairos_parameters_describe(analysis->settings, &settings);
  settings = printable_lines(settings);
  NETCDF(&product, nc_create(staged_path(staging, name), NC_NETCDF4 | NC_NOCLOBBER, &product.file));
  product.group = product.file;
  NETCDF(&product, nc_put_att_int(product.file, NC_GLOBAL, "format_version", NC_INT, 1, &(int){FORMAT_VERSION}));
  add_text(&product, NC_GLOBAL, "kairos_version", kairos_version());
  NETCDF(&product, nc_put_att_text(product.file, NC_GLOBAL, "configuration", strlen(settings), settings));
  return product;
}

bool end_product(struct product *product) {
  bool ok = netcdf_ok(product->status, product->path);
  return agree(product->file < 0 ? ok : close_dataset((struct dataset){product->path, product->file}, ok));
}

bool open_product(const char *path, struct dataset *dataset) {
  if (!open_dataset(path, dataset)) return false;
  int version = 0;
  size_t length = 0;
  if (nc_inq_attlen(dataset->id, NC_GLOBAL, "format_version", &length) == NC_NOERR && length == 1)
    nc_get_att_int(dataset->id, NC_GLOBAL, "format_version", &version);
  if (version == FORMAT_VERSION) return true;
  return close_dataset(*dataset, version ? fail("%s has format version %d, and this Kairos reads version %d", path,
                                                version, FORMAT_VERSION)
                                         : fail("%s has no format_version, so Kairos did not write it", path));
}

void enter_group(struct product *product, int parent, const char *name) {
  NETCDF(product, nc_def_grp(parent, name, &product->group));
}

int add_dimension(struct product *product, const char *name, int64_t length) {
  int id = -1;
  NETCDF(product, nc_def_dim(product->group, name, length, &id));
  return id;
}

void add_text(struct product *product, int array, const char *name, const char *text) {
  if (!text) return;
  text = printable(text);
  NETCDF(product, nc_put_att_text(product->group, array, name, strlen(text), text));
}

int add_array(struct product *product, const char *name, nc_type type, int rank, const int *dimensions,
              const char *meaning, const char *units) {
  int id = -1;
  NETCDF(product, nc_def_var(product->group, name, type, rank, dimensions, &id));
  if (type == NC_FLOAT || type == NC_DOUBLE)
    NETCDF(product, nc_put_att_double(product->group, id, "_FillValue", type, 1, &(double){NAN}));
  add_text(product, id, "long_name", meaning);
  add_text(product, id, "units", units);
  return id;
}

void add_names(struct product *product, const char *name, int dimension, struct names names, const char *meaning) {
  int id = add_array(product, name, NC_STRING, 1, &dimension, meaning, NULL);
  for (size_t i = 0; i < (size_t)names.count; i++)
    NETCDF(product, nc_put_var1_string(product->group, id, &i, &(const char *){printable(names.items[i])}));
}

const char *map_name(const struct variable *variable) {
  char *name = format("%s", variable->name + strspn(variable->name, "/"));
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

static void add_grid(struct product *product, struct map *map) {
  const struct grid *grid = map->grid;
  for (int d = 0; d < 2; d++) {
    const char *name = grid->kind == REGULAR        ? axis_name(grid, grid->along[0] != d)
                       : grid->kind == UNSTRUCTURED ? "cell"
                       : d                          ? "column"
                                                    : "row";
    if (grid->dimensions[d]) map->dimensions[ROW + d] = add_dimension(product, name, grid->shape[d]);
  }
  for (int axis = 0; axis < grid->axes; axis++) {
    int first = grid->kind == REGULAR ? ROW + grid->along[axis] : grid->kind == CURVILINEAR ? ROW : COLUMN;
    int id = add_array(product, axis_name(grid, axis), NC_DOUBLE, grid->kind == CURVILINEAR ? 2 : 1,
                       map->dimensions + first, grid->names[axis], grid->units[axis]);
    NETCDF(product, nc_put_var_double(product->group, id, grid->coordinates[axis]));
  }
}

struct map begin_map(struct product *product, int parent, const struct variable *variable) {
  struct map map = {variable->grid, {-1, -1, -1, -1}};
  enter_group(product, parent, map_name(variable));
  add_grid(product, &map);
  if (variable->level_count == 1) return map;
  map.dimensions[LEVEL] = add_dimension(product, "level", variable->level_count);
  if (!variable->levels) return map;
  int id = add_array(product, "level", NC_DOUBLE, 1, &map.dimensions[LEVEL], variable->coordinates[2].array.name,
                     variable->level_units);
  NETCDF(product, nc_put_var_double(product->group, id, variable->levels));
  return map;
}

struct destination {
  struct product *product;
  int id;
};

static void store_tile(void *context, const struct tile *tile, const double *values) {
  struct destination *to = context;
  NETCDF(to->product, nc_put_vara_double(to->product->group, to->id, tile->slab_start, tile->slab_count, values));
}

void add_map(struct product *product, struct map *map, const char *name, nc_type type, const struct field *field,
             const char *meaning, const char *units) {
  struct array shape;
  struct layout layout = map_layout(field, &shape);
  if (field->members > 1) map->dimensions[MEMBER] = add_dimension(product, "member", field->members);
  int dimensions[ROLES];
  for (int d = 0; d < shape.rank; d++) dimensions[d] = map->dimensions[role_of(&layout, d)];
  struct destination destination = {product, add_array(product, name, type, shape.rank, dimensions, meaning, units)};
  if (map->grid->kind != REGULAR)
    add_text(product, destination.id, "coordinates", format("%s %s", axis_name(map->grid, 0), axis_name(map->grid, 1)));
  struct tiling tiling = plan_tiles(&shape, &layout, NULL);
  gather_field(field, &tiling, 0, 1, store_tile, &destination);
}
