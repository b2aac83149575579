/* Adds a variable's group, its coordinates and its maps to a product. */
#include "output/maps.h"

#include <string.h>

#include "output/gather.h"

const char *map_name(struct context *ctx, const struct variable *variable) {
  char *name = format(ctx, "%s", variable->name + strspn(variable->name, "/"));
  for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/')) *slash = '.';
  return name;
}

const char *axis_name(const struct grid *grid, int axis) {
  return grid->sphere ? (axis ? "latitude" : "longitude") : (axis ? "y" : "x");
}

struct layout map_layout(const struct store *store, struct array *shape) {
  struct layout layout = NO_LAYOUT;
  const struct grid *grid = store->grid;
  int64_t extents[ROLES] = {store->members, store->levels, grid ? grid->shape[0] : 1, grid ? grid->shape[1] : 1};
  *shape = (struct array){0};
  for (int role = 0; role < ROLES; role++) {
    if (role < ROW ? extents[role] == 1 : !grid || !grid->dimensions[role - ROW]) continue;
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
  struct map map = {variable->grid, {-1, -1, -1, -1}, state_levels(variable), -1};
  enter_group(ctx, product, parent, map_name(ctx, variable));
  if (map.grid) add_grid(ctx, product, &map);
  if (state_levels(variable) == 1) return map;
  map.dimensions[LEVEL] = add_dimension(ctx, product, "level", state_levels(variable));
  if (!variable->axis.values || variable->copies > 1) return map;
  int id =
      add_array(ctx, product, "level", NC_DOUBLE, 1, &map.dimensions[LEVEL], variable->axis.name, variable->axis.units);
  put_later(ctx, product, id, variable->axis.values);
  return map;
}

static void write_slab(struct context *ctx, void *destination, const struct slab *slab, const struct field *values) {
  const struct map_array *to = destination;
  NETCDF(ctx, to->product, nc_put_vara(to->group, to->id, slab->file_start, slab->file_count, values->data));
}

struct map_array add_map(struct context *ctx, struct product *product, struct map *map, const char *name,
                         const struct store *store, const char *meaning, const char *units) {
  struct array shape;
  struct layout layout = map_layout(store, &shape);
  if (store->levels > 1 && store->levels != map->levels && map->layer < 0)
    map->layer = add_dimension(ctx, product, "layer", store->levels);
  if (store->members > 1) map->dimensions[MEMBER] = add_dimension(ctx, product, "member", store->members);

  int dimensions[ROLES];
  for (int d = 0; d < shape.rank; d++)
    dimensions[d] =
        d == layout.place[LEVEL] && store->levels != map->levels ? map->layer : map->dimensions[role_of(&layout, d)];

  nc_type type = store->element == KAIROS_FLOAT ? NC_FLOAT : NC_DOUBLE;
  int id = add_array(ctx, product, name, type, shape.rank, dimensions, meaning, units);
  if (map->grid && map->grid->kind != REGULAR)
    add_text(ctx, product, id, "coordinates", format(ctx, "%s %s", axis_name(map->grid, 0), axis_name(map->grid, 1)));
  return (struct map_array){product, product->group, id};
}

void put_map(struct context *ctx, struct map_array array, const struct store *store) {
  struct array shape;
  struct layout layout = map_layout(store, &shape);
  struct slabs slabs = plan_slabs(&shape, &layout, NULL);
  gather_store(ctx, store, &slabs, 1, write_slab, &array);
}
