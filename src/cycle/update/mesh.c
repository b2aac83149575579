/* Lists the edges between wet points, layer by layer, and then sorts them by their points. */
#include "update/mesh.h"

#include <math.h>

#include "grid/links.h"
#include "support/ranks.h"
#include "update/points.h"

enum { MOST_BESIDE = 4 }; /* along one dimension: two, and their copies at a repeated seam */

struct edge {
  int64_t point, neighbor; /* among this rank's points, and among those of all ranks */
};

struct builder {
  const struct description *description;
  const struct forecast *forecast;
  int64_t *rank_starts; /* each rank's first point, and then their end */
  int64_t edge_count;
  struct edge *edges;
};

struct layer {
  int64_t set, index;
  const struct grid *grid;
  bool *is_wet; /* for the whole grid: whether any of the set's variables has a value there */
};

/* Each index at a repeated seam has the neighbours of all its copies, so that the copies get the same analysis. */
static int indices_beside(const struct grid *grid, int dimension, int64_t index, int64_t beside[MOST_BESIDE]) {
  int64_t length = grid->shape[dimension];
  int64_t ring = grid->ring[dimension];
  if (ring < 3 || length > 2 * ring) ring = 0;
  int64_t own = ring ? index % ring : index;
  int64_t before = own > 0 ? own - 1 : ring - 1;
  int64_t after = ring ? (own + 1) % ring : own + 1;

  int count = 0;
  if (before >= 0 && next_index(grid, dimension, before) >= 0) beside[count++] = before;
  if (after < length && next_index(grid, dimension, own) >= 0) beside[count++] = after;
  for (int i = count - 1; i >= 0 && ring; i--)
    if (beside[i] + ring < length) beside[count++] = beside[i] + ring;
  return count;
}

static void mark_wet(struct context *ctx, const struct store *mean, int64_t level, bool *is_wet) {
  struct field row = {.element = mean->element, .data = allocate(ctx, mean->share.count, element_size(mean->element))};
  get_row(mean, 0, level, mean->share, row.data);
  for (int64_t i = 0; i < mean->share.count; i++) is_wet[mean->share.first + i] |= !isnan(field_value(&row, i));
  release(row.data);
}

static struct layer find_layer(struct context *ctx, const struct builder *builder, int64_t set, int64_t index) {
  const struct states *states = &builder->description->states;
  struct layer layer = {set, index, states->sets[set].variable->grid};
  layer.is_wet = allocate(ctx, layer.grid->cells, sizeof *layer.is_wet);
  for (int64_t s = 0; s < states->count; s++) {
    if (states->items[s].set != set) continue;
    const struct store *mean = builder->forecast->variables[states->items[s].variable->index].mean;
    for (int64_t level = index; level < mean->levels; level += states->sets[set].layers)
      mark_wet(ctx, mean, level, layer.is_wet);
  }
  WITH_MPI(ctx, MPI_Allreduce(MPI_IN_PLACE, layer.is_wet, (int)layer.grid->cells, MPI_C_BOOL, MPI_LOR, ctx->comm));
  return layer;
}

static void join(struct context *ctx, struct builder *builder, const struct layer *layer, int64_t point, int64_t cell) {
  const struct division *division = builder->forecast->values.division;
  if (!layer->is_wet[cell]) return;
  int rank = rank_of_cell(division, layer->grid, cell);
  int64_t neighbor = builder->rank_starts[rank] +
                     number_in_share(builder->description, division, rank, layer->set, layer->index, cell);
  for (int64_t e = builder->edge_count - 1; e >= 0 && builder->edges[e].point == point; e--)
    if (builder->edges[e].neighbor == neighbor) return;

  builder->edges = make_room(ctx, builder->edges, builder->edge_count, sizeof *builder->edges);
  builder->edges[builder->edge_count++] = (struct edge){point, neighbor};
}

static void join_neighbors(struct context *ctx, struct builder *builder, const struct layer *layer, int64_t point,
                           int64_t cell) {
  const struct grid *grid = layer->grid;
  int64_t indices[2] = {cell / grid->shape[1], cell % grid->shape[1]};
  int64_t strides[2] = {grid->shape[1], 1};
  for (int d = 0; d < 2 && grid->kind != UNSTRUCTURED; d++) {
    int64_t beside[MOST_BESIDE];
    int count = indices_beside(grid, d, indices[d], beside);
    for (int i = 0; i < count; i++) join(ctx, builder, layer, point, cell + (beside[i] - indices[d]) * strides[d]);
  }

  const struct pair *links;
  int64_t count = pairs_from(&grid->links, cell, &links);
  for (int64_t l = 0; l < count; l++) join(ctx, builder, layer, point, links[l].to);
}

static void add_layer(struct context *ctx, struct builder *builder, const struct layer *layer, int32_t number,
                      int32_t *layers) {
  const struct division *division = builder->forecast->values.division;
  struct cell_range share = cells_of_rank(division, layer->grid, ctx->rank);
  for (int64_t cell = share.first; cell < share.first + share.count; cell++) {
    int64_t point = number_in_share(builder->description, division, ctx->rank, layer->set, layer->index, cell);
    layers[point] = number;
    if (layer->is_wet[cell]) join_neighbors(ctx, builder, layer, point, cell);
  }
}

static int64_t *find_rank_starts(struct context *ctx, const struct states *states, const struct division *division) {
  int64_t *starts = allocate(ctx, ctx->ranks + 1, sizeof *starts);
  for (int r = 0; r < ctx->ranks; r++) {
    starts[r + 1] = starts[r];
    for (const struct point_set *set = states->sets; set < states->sets + states->set_count; set++)
      starts[r + 1] += set->layers * cells_of_rank(division, set->variable->grid, r).count;
  }
  return starts;
}

static void sort_edges(struct context *ctx, const struct builder *builder, int64_t points, struct mesh *mesh) {
  /* While the edges are entered, offsets[point + 1] is where the point's next one goes. */
  mesh->offsets = allocate(ctx, points + 2, sizeof *mesh->offsets);
  mesh->neighbors = allocate(ctx, builder->edge_count, sizeof *mesh->neighbors);
  for (int64_t e = 0; e < builder->edge_count; e++) mesh->offsets[builder->edges[e].point + 2]++;
  for (int64_t p = 0; p < points; p++) mesh->offsets[p + 2] += mesh->offsets[p + 1];
  for (int64_t e = 0; e < builder->edge_count; e++)
    mesh->neighbors[mesh->offsets[builder->edges[e].point + 1]++] = builder->edges[e].neighbor;
}

struct mesh make_mesh(struct context *ctx, const struct description *description, const struct forecast *forecast) {
  const struct states *states = &description->states;
  struct builder builder = {description, forecast, find_rank_starts(ctx, states, forecast->values.division)};
  int64_t points = builder.rank_starts[ctx->rank + 1] - builder.rank_starts[ctx->rank];
  struct mesh mesh = {.layers = allocate(ctx, points, sizeof *mesh.layers)};

  int32_t number = 0;
  for (int64_t set = 0; set < states->set_count; set++)
    for (int64_t index = 0; index < states->sets[set].layers; index++) {
      struct layer layer = find_layer(ctx, &builder, set, index);
      add_layer(ctx, &builder, &layer, number++, mesh.layers);
      release(layer.is_wet);
    }
  sort_edges(ctx, &builder, points, &mesh);
  release(builder.edges);
  return mesh;
}
