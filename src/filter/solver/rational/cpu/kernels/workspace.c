#include "solver/rational/cpu/kernels/workspace.h"

#include "solver/rational/cpu/kernels/product.h"
#include "solver/rational/cpu/kernels/sites.h"

enum { TILE_BYTES = 160 << 10 }; /* stays in the second-level cache beside a group's matrices */

enum { SITE_SUMS_BYTES = 8 << 20 }; /* the more points share the sites' products the better */

typedef struct {
  char *memory;
  size_t used;
} arena;

static void *take(arena *from, size_t count, size_t size) {
  void *start = from->memory ? from->memory + from->used : NULL;
  from->used += (count * size + KAIROS_CACHE_LINE - 1) / KAIROS_CACHE_LINE * KAIROS_CACHE_LINE;
  return start;
}

static vec *take_vectors(arena *from, size_t count) { return take(from, count, sizeof(vec)); }

static void lay_out_sites(workspace *work, const kairos_shape *shape, arena *all) {
  site_table *table = &work->sites;
  const int m = shape->members;
  const int longest = (int)(shape->longest_row < longest_sited_row(m) ? shape->longest_row : longest_sited_row(m));
  table->sums_pitch = sums_offset(work, m + KAIROS_MAX_INNOVATIONS);
  table->groups = smaller(WINDOW / LANES, 1 + (int)(SITE_SUMS_BYTES / (table->sums_pitch * sizeof(vec))));
  table->capacity = LANES * smaller(table->groups * longest, longest_sited_row(m));
  table->term_capacity = larger(LANES * longest, table->groups * LANES * longest / 2);
  const size_t sites = table->capacity;
  table->sites = take(all, sites, sizeof *table->sites);
  table->buckets = take(all, 2 * (size_t)table->capacity, sizeof *table->buckets);
  table->sorted = take(all, sites, sizeof *table->sorted);
  table->packed = take_vectors(all, vectors_for(m + KAIROS_MAX_INNOVATIONS) * site_panel_pitch(table->capacity));
  table->terms = take(all, table->term_capacity, sizeof *table->terms);
  table->unmerged = take(all, (size_t)NEIGHBORS * longest, sizeof *table->unmerged);
  table->term_ends = take(all, (size_t)table->groups * LANES / NEIGHBORS, sizeof *table->term_ends);
  table->products = take_vectors(all, sites * SITE_VECTORS);
  table->sums = take_vectors(all, table->groups * table->sums_pitch);
}

size_t lay_out_workspace(workspace *work, const kairos_shape *shape, char *memory) {
  const int m = shape->members;
  const size_t pitch = (size_t)vectors_for(m) * LANES + KAIROS_MAX_INNOVATIONS;
  const size_t triangle = triangle_offset(vectors_for(m) * LANES);
  const size_t dual_order = shape->longest_row < m ? shape->longest_row : m;
  const int block_panels = larger(PRODUCT_PANELS, ROW_BLOCK);
  const int tile_blocks = (int)(TILE_BYTES / (pitch * sizeof(vec) * ROW_BLOCK));
  arena all = {memory, 0};

  work->members = m, work->innovations = shape->innovations, work->pitch = pitch;
  work->weight_scale = 1 / sqrt(m - 1);
  work->tile_panels = larger(tile_blocks, 2) * ROW_BLOCK;
  work->tau = take_vectors(&all, m + 1);
  work->overlap = take_vectors(&all, m);
  work->diagonal = take_vectors(&all, m);
  work->off_diagonal = take_vectors(&all, m);
  work->mean_weights = take_vectors(&all, KAIROS_MAX_INNOVATIONS * pitch);
  work->weak_innovations = take_vectors(&all, KAIROS_MAX_INNOVATIONS * pitch);
  work->scratch = take_vectors(&all, ROOT_ROWS * pitch);
  work->analysis = take_vectors(&all, block_panels * pitch);
  work->projected = take_vectors(&all, ROW_BLOCK * pitch);
  work->matrix = take_vectors(&all, triangle);
  work->panels = take(&all, work->tile_panels, sizeof(row_panel));
  work->tile = take_vectors(&all, work->tile_panels * pitch);
  work->transform = take_vectors(&all, vectors_for(m + KAIROS_MAX_INNOVATIONS) * pitch);
  work->root = work->observed = take_vectors(&all, triangle > dual_order * pitch ? triangle : dual_order * pitch);
  lay_out_sites(work, shape, &all);

  for (int b = 0; b < MAX_POLE_BLOCKS; b++) work->blocks[b].rows = take(&all, m, sizeof(factor_row));
  return all.used;
}
