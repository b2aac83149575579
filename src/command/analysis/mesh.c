/* The mesh of a structured grid: each wet point is joined to the wet ones beside it, within its layer. */
#include <stdlib.h>

#include "command/analysis/analysis.h"
#include "command/ensemble/read.h"
#include "command/support/ranks.h"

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
static char *find_wet(const struct analysis *analysis, const struct point_set *set, int64_t layer) {
  const struct grid *grid = set->variable->grid;
  char *wet = allocate(grid->cells, 1);
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    const struct field *state = &analysis->ensemble.variables[v]->state;
    if (analysis->points.placements[v].set != set) continue;
    for (int64_t level = layer; level < state->levels; level += set->layers)
      for (int64_t cell = state->first; cell < state->first + state->count; cell++)
        wet[cell] = (char)(wet[cell] || is_wet(state, level, cell));
  }
  MPI_Allreduce(MPI_IN_PLACE, wet, (int)grid->cells, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
  return wet;
}

static void add_layer(const struct analysis *analysis, const struct point_set *set, int64_t layer, struct mesh *mesh) {
  const struct grid *grid = set->variable->grid;
  char *wet = find_wet(analysis, set, layer);
  for (int64_t cell = grid->starts[this_rank]; cell < grid->starts[this_rank + 1]; cell++) {
    int64_t end = mesh->offsets[mesh->points], index[2] = {cell / grid->shape[1], cell % grid->shape[1]},
            beside[MOST_BESIDE];
    for (int d = 0; d < 2 && wet[cell]; d++)
      for (int i = 0, count = indices_beside(grid, d, index[d], beside); i < count; i++) {
        int64_t neighbor = cell + (beside[i] - index[d]) * (d ? 1 : grid->shape[1]);
        if (!wet[neighbor]) continue;
        mesh->neighbors = make_room(mesh->neighbors, end, sizeof *mesh->neighbors);
        mesh->neighbors[end++] = point_number(set, layer, neighbor);
      }
    mesh->layers[mesh->points] = mesh->layer;
    mesh->offsets[++mesh->points] = end;
  }
  mesh->layer++;
  free(wet);
}

bool set_mesh(const struct analysis *analysis) {
  const struct points *points = &analysis->points;
  if (!setting_is(analysis->settings, "Localization/Distance", "Mesh")) return true;
  for (int64_t s = 0; s < points->set_count; s++)
    if (points->sets[s].variable->grid->kind == UNSTRUCTURED)
      return fail(
          "Localization/Distance is Mesh, but the command reads no edges for an unstructured grid such as "
          "that of %s; use Direct",
          points->sets[s].variable->name);
  struct mesh mesh = {.offsets = allocate(points->on_grids + 1, sizeof(int64_t)),
                      .layers = allocate(points->on_grids, sizeof(int32_t))};
  for (int64_t s = 0; s < points->set_count; s++)
    for (int64_t layer = 0; layer < points->sets[s].layers; layer++)
      add_layer(analysis, &points->sets[s], layer, &mesh);
  bool ok = library_ok(kairos_set_mesh(analysis->filter, mesh.offsets, mesh.neighbors, mesh.layers));
  free(mesh.offsets);
  free(mesh.layers);
  release(mesh.neighbors);
  return ok;
}
