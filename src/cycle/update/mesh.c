/* The mesh: each wet point is joined to the wet ones beside it, within its layer. */
#include <stdlib.h>

#include "analysis.h"
#include "grid/links.h"
#include "support/ranks.h"

enum { MOST_BESIDE = 4 }; /* along one dimension: two, and their copies at a repeated seam */

struct mesh {
  int64_t points, *offsets, *neighbors;
  int32_t *layers, layer;
};

/* Each index at a repeated seam has the neighbours of all its copies, so that the copies get the same analysis. */
static int indices_beside(const struct grid *grid, int dimension, int64_t index, int64_t beside[MOST_BESIDE]) {
  int64_t length = grid->shape[dimension], ring = grid->ring[dimension];
  if (ring < 3 || length > 2 * ring) ring = 0;
  int64_t own = ring ? index % ring : index, before = own > 0 ? own - 1 : ring - 1,
          after = ring ? (own + 1) % ring : own + 1;
  int count = 0;
  if (before >= 0 && next_index(grid, dimension, before) >= 0) beside[count++] = before;
  if (after < length && next_index(grid, dimension, own) >= 0) beside[count++] = after;
  for (int i = count - 1; i >= 0 && ring; i--)
    if (beside[i] + ring < length) beside[count++] = beside[i] + ring;
  return count;
}

/* For the whole grid: whether any of the set's variables has a value at the point. */
static bool *find_wet(struct context *ctx, const struct analysis *analysis, const struct point_set *set,
                      int64_t layer) {
  const struct grid *grid = set->variable->grid;
  bool *wet = allocate(ctx, grid->cells, sizeof *wet);
  for (const struct state *state = analysis->states; state < analysis->states + analysis->state_count; state++) {
    const struct field *field = &state->variable->state;
    for (int64_t level = layer; level < field->levels && state->set == set; level += set->layers)
      mark_wet(field, level, wet + field->first);
  }
  WITH_MPI(ctx, MPI_Allreduce(MPI_IN_PLACE, wet, (int)grid->cells, MPI_C_BOOL, MPI_LOR, ctx->comm));
  return wet;
}

static void join(struct context *ctx, const struct point_set *set, int64_t layer, int64_t neighbor, struct mesh *mesh) {
  int64_t number = point_number(ctx, set, layer, neighbor), *end = &mesh->offsets[mesh->points + 1];
  for (int64_t e = end[-1]; e < *end; e++)
    if (mesh->neighbors[e] == number) return;
  mesh->neighbors = make_room(ctx, mesh->neighbors, *end, sizeof *mesh->neighbors);
  mesh->neighbors[(*end)++] = number;
}

static void add_layer(struct context *ctx, const struct analysis *analysis, const struct point_set *set, int64_t layer,
                      struct mesh *mesh) {
  const struct grid *grid = set->variable->grid;
  bool *wet = find_wet(ctx, analysis, set, layer);
  for (int64_t cell = grid->starts[ctx->rank]; cell < grid->starts[ctx->rank + 1]; cell++, mesh->points++) {
    int64_t index[2] = {cell / grid->shape[1], cell % grid->shape[1]}, beside[MOST_BESIDE];
    const struct pair *links;
    mesh->offsets[mesh->points + 1] = mesh->offsets[mesh->points];
    mesh->layers[mesh->points] = mesh->layer;
    for (int d = 0; d < 2 && wet[cell] && grid->kind != UNSTRUCTURED; d++)
      for (int i = 0, count = indices_beside(grid, d, index[d], beside); i < count; i++) {
        int64_t neighbor = cell + (beside[i] - index[d]) * (d ? 1 : grid->shape[1]);
        if (wet[neighbor]) join(ctx, set, layer, neighbor, mesh);
      }
    for (int64_t l = 0, count = wet[cell] ? pairs_from(&grid->links, cell, &links) : 0; l < count; l++)
      if (wet[links[l].to]) join(ctx, set, layer, links[l].to, mesh);
  }
  mesh->layer++;
  release(wet);
}

bool set_mesh(struct context *ctx, const struct analysis *analysis) {
  const struct points *points = &analysis->points;
  if (!setting_is(ctx, analysis->settings, "Localization/Distance", "Mesh")) return true;
  for (int64_t s = 0; s < points->set_count; s++)
    if (points->sets[s].variable->grid->kind == UNSTRUCTURED && !points->sets[s].variable->grid->has_polygons)
      return fail(ctx,
                  "Localization/Distance is Mesh, but the unstructured grid of %s has no edges; set "
                  "Ensemble/Connectivity, or use Direct",
                  points->sets[s].variable->name);
  struct mesh mesh = {.offsets = allocate(ctx, points->on_grids + 1, sizeof(int64_t)),
                      .layers = allocate(ctx, points->on_grids, sizeof(int32_t))};
  for (int64_t s = 0; s < points->set_count; s++)
    for (int64_t layer = 0; layer < points->sets[s].layers; layer++)
      add_layer(ctx, analysis, &points->sets[s], layer, &mesh);
  bool ok = WITH_FILTER(ctx, kairos_set_mesh(analysis->filter, mesh.offsets, mesh.neighbors, mesh.layers));
  release(mesh.offsets);
  release(mesh.layers);
  release(mesh.neighbors);
  return ok;
}
