/* Maps in a file of Kairos' own: a group for each variable, with its coordinates. Every rank makes every call. */
#ifndef KAIROS_OUTPUT_MAPS_H
#define KAIROS_OUTPUT_MAPS_H

#include "dataset/slabs.h"
#include "output/product.h"
#include "state/model/variable.h"
#include "state/values/store.h"

struct map {
  const struct grid *grid;
  int dimensions[ROLES];
  int64_t levels;
  int layer; /* the dimension of the points, where a variable has several levels at each */
};

struct map_array {
  struct product *product;
  int group, id;
};

const char *map_name(struct context *ctx, const struct variable *variable);
const char *axis_name(const struct grid *grid, int axis);
/* The shape and layout of a store's array: members and levels where it has several, then the grid's dimensions. */
struct layout map_layout(const struct store *store, struct array *shape);

struct map begin_map(struct context *ctx, struct product *product, int parent, const struct variable *variable);

/* netCDF-4 goes through all of a file's arrays whenever it turns from defining to writing, so all are added before the
 * first is put. At first only the store's shape and its kind of element matter. */
struct map_array add_map(struct context *ctx, struct product *product, struct map *map, const char *name,
                         const struct store *store, const char *meaning, const char *units);
void put_map(struct context *ctx, struct map_array array, const struct store *store);

#endif
