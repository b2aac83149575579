/* search_test [gpu]: each search against a plain loop over all pairs, bit for bit; and the tapers against libm. */
#include "localization/search/search.h"

#include <stdlib.h>

#include "core/gpu.h"
#include "localization/positions.h"
#include "localization/taper.h"
#include "support/check.h"

enum { MOST_POINTS = 2 * KAIROS_BLOCK_POINTS + 300, MOST_SITES = 1500, TYPES = 3, CASES = 72 };

typedef struct {
  kairos_geometry geometry;
  kairos_points points;
  kairos_sites sites;
  double positions[MOST_POINTS][4];
  kairos_cutoff cutoffs[MOST_POINTS];
  int32_t order[MOST_POINTS], starts[MOST_POINTS + 1], groups[TYPES];
  kairos_site list[MOST_SITES];
  kairos_reach reaches[TYPES];
} scene;

/* Half of the scenes are on a lattice, where distances equal cutoffs; some have a dense cluster or a far outlier. */
static void scatter(const kairos_geometry *geometry, int variant, uint64_t *seed, double *position) {
  const double spread = variant % 5 == 0 && test_uniform(seed) < 0.7 ? 0.02 : 1;
  double at[4];
  for (int axis = 0; axis < 4; axis++) at[axis] = 20 * spread * test_uniform(seed);
  for (int axis = 0; axis < 4 && variant / 8 % 2; axis++) at[axis] = floor(at[axis]);
  if (geometry->sphere) at[0] *= 18, at[1] = 9 * at[1] - 90;
  if (!geometry->sphere && variant % 7 == 0 && test_uniform(seed) < 0.002) at[0] = -1e15;
  kairos_embed(geometry, at, position);
  position[KAIROS_HEIGHT] = !geometry->vertical ? 1 : test_uniform(seed) < 0.1 ? NAN : at[3];
}

static void make_scene(scene *s, int variant) {
  uint64_t seed = 1 + variant;
  const int sphere = variant % 3 == 0, periodic = variant % 3 == 1,
            axes = sphere ? 2 : 1 + (int)(3 * test_uniform(&seed));
  s->geometry = (kairos_geometry){sphere,
                                  axes,
                                  {periodic ? 20 : INFINITY, INFINITY, periodic && axes == 3 ? 7 : INFINITY},
                                  (kairos_taper)(variant % 4),
                                  variant % 9 ? 3.65 : 45,
                                  test_uniform(&seed) < 0.5};
  const double unit = sphere ? 900 : 1, cutoff = unit * (variant % 11 == 0 ? 30 : 1 + floor(5 * test_uniform(&seed)));
  const int typed = test_uniform(&seed) < 0.5, own_cutoffs = test_uniform(&seed) < 0.3;
  const int points = variant % 6 == 0 ? MOST_POINTS : (int)(400 * test_uniform(&seed)) * (variant != 1);
  const int sites = variant == 2 ? 0 : (int)((variant % 6 == 0 ? 300 : MOST_SITES) * test_uniform(&seed));

  kairos_box bounds = kairos_empty_box();
  for (int i = 0; i < points; i++) {
    scatter(&s->geometry, variant, &seed, s->positions[i]);
    s->cutoffs[i] = kairos_cutoff_of(&s->geometry, cutoff * (0.25 + floor(6 * test_uniform(&seed)) / 4));
    kairos_include_point(&bounds, s->positions[i], 0);
  }
  bounds.low[KAIROS_HEIGHT] = 0, bounds.high[KAIROS_HEIGHT] = 20;
  for (int t = 0; t < TYPES; t++) {
    const double vertical = !s->geometry.vertical || (typed && t == 2) ? INFINITY : 4 + typed * t;
    s->reaches[t] = (kairos_reach){kairos_cutoff_of(&s->geometry, typed * t * t * cutoff / 2), vertical};
    s->groups[t] = typed * t;
  }
  for (int k = 0; k < sites; k++) {
    s->list[k] = (kairos_site){.type = k % TYPES, .column = sites - 1 - k};
    scatter(&s->geometry, variant, &seed, s->list[k].position);
  }
  const kairos_cutoff general = kairos_cutoff_of(&s->geometry, cutoff);
  s->sites = (kairos_sites){
      sites,      s->list,   TYPES,
      s->reaches, s->groups, kairos_curve_over(&s->geometry, &bounds, general.chord, general.chord, 4, sites)};
  s->points =
      (kairos_points){points, s->positions[0], own_cutoffs ? s->cutoffs : NULL, general, 0, s->starts, s->order};
  const kairos_curve curve = kairos_curve_over(&s->geometry, &bounds, 0, general.chord, 4, KAIROS_BLOCK_POINTS);
  for (int first = 0; first < points; first += KAIROS_BLOCK_POINTS) {
    const int tiles = kairos_tile_block(&s->points, &curve, 4, first, s->order, s->starts);
    memmove(s->starts + s->points.tiles, s->starts + first, tiles * sizeof *s->starts);
    s->points.tiles += tiles;
  }
  s->starts[s->points.tiles] = points;
}

static size_t all_pairs(const scene *s, size_t *offsets, int32_t *columns, double *weights) {
  size_t count = offsets[0] = 0;
  for (int64_t i = 0; i < s->points.count; offsets[++i] = count) {
    for (const kairos_site *site = s->list; site < s->list + s->sites.count; site++) {
      const kairos_reach *reach = &s->reaches[site->type];
      const kairos_cutoff cutoff = reach->horizontal.distance > 0 ? reach->horizontal : kairos_cutoff_at(&s->points, i);
      const double squared = kairos_chord_squared(&s->geometry, site->position, s->positions[i]);
      const double rise = site->position[KAIROS_HEIGHT] - s->positions[i][KAIROS_HEIGHT];
      if (!(squared < cutoff.chord * cutoff.chord) || fabs(rise) >= reach->vertical) continue;
      columns[count] = site->column;
      weights[count++] = kairos_weight_at(&s->geometry, kairos_distance_over(&s->geometry, squared), cutoff.distance,
                                          rise, reach->vertical);
    }
  }
  return count;
}

static void *beside_search(int gpu, void *host, size_t bytes) {
  void *device = gpu ? kairos_gpu_allocate(bytes + 1) : NULL;
  CHECK(!gpu || (device && !kairos_gpu_copy(device, host, bytes)), "an upload");
  return gpu ? device : host;
}

static void take_back(int gpu, void *host, void *device, size_t bytes) {
  if (!gpu) return;
  CHECK(!kairos_gpu_copy(host, device, bytes), "a download");
  kairos_gpu_free(device);
}

#define SUCCEEDS(call) CHECK((call).status == KAIROS_OK, "variant %d", variant)

/* In three batches, whose borders cut through tiles. */
static void compare(kairos_search *search, int gpu, const scene *s, int variant, size_t *offsets,
                    const int32_t *columns, const double *weights) {
  const int64_t points = s->points.count;
  const size_t entries = offsets[points], offset_bytes = (points + 1) * sizeof *offsets;
  int32_t *lengths = test_allocate(points + 1, sizeof *lengths), *found = test_allocate(entries + 1, sizeof *found);
  double *weighed = test_allocate(entries + 1, sizeof *weighed);
  SUCCEEDS(search->set_points(search, &s->geometry, &s->points));
  SUCCEEDS(search->set_sites(search, &s->sites, 2, lengths));
  int64_t wrong = 0;
  for (int64_t i = 0; i < points; i++) wrong += (size_t)lengths[i] != offsets[i + 1] - offsets[i];
  if (CHECK(wrong == 0, "variant %d: %ld rows have another length", variant, (long)wrong)) {
    SUCCEEDS(search->reserve(search, 2));
    size_t *starts = beside_search(gpu, offsets, offset_bytes);
    kairos_row_request request = {.end_tile = s->points.tiles,
                                  .columns = beside_search(gpu, found, entries * sizeof *found),
                                  .weights = beside_search(gpu, weighed, entries * sizeof *weighed)};
    for (int batch = 0; batch < 3; batch++) {
      request.first = points * batch / 3, request.end = points * (batch + 1) / 3,
      request.offsets = starts + request.first;
      SUCCEEDS(search->fill(search, &request));
    }
    take_back(gpu, offsets, starts, offset_bytes);
    take_back(gpu, found, request.columns, entries * sizeof *found);
    take_back(gpu, weighed, request.weights, entries * sizeof *weighed);
    CHECK(!memcmp(found, columns, entries * sizeof *found), "variant %d: the columns", variant);
    for (size_t e = 0; e < entries; e++) wrong += weighed[e] != weights[e];
    CHECK(wrong == 0, "variant %d: %ld weights", variant, (long)wrong);
  }
  free(lengths), free(found), free(weighed);
}

static void elementary_functions(void) {
  for (int step = 0; step <= 20000; step++) {
    const double chord = step / 1e4, x = step * 0.03499, arc = 2 * KAIROS_EARTH_RADIUS * asin(chord / 2);
    CHECK(fabs(kairos_arc(chord) - arc) <= 1e-15 * arc, "the arc over %g", chord);
    CHECK(fabs(kairos_decay(x) - exp(-x)) <= 1e-15 * exp(-x), "exp(-%g)", x);
  }
  CHECK(kairos_decay(0) == 1 && kairos_decay(800) == 0 && kairos_decay(INFINITY) == 0, "the ends");
}

int main(int argc, char **argv) {
  const int gpu = argc > 1 && !strcmp(argv[1], "gpu");
  if (gpu && kairos_gpu_count() == 0) return TEST_SKIPPED;
  elementary_functions();
  scene *s = test_allocate(1, sizeof *s);
  size_t *offsets = test_allocate(MOST_POINTS + 1, sizeof *offsets), entries = 0;
  int32_t *columns = test_allocate((size_t)MOST_POINTS * MOST_SITES, sizeof *columns);
  double *weights = test_allocate((size_t)MOST_POINTS * MOST_SITES, sizeof *weights);
  for (int variant = 0; variant < CASES; variant++) {
    make_scene(s, variant);
    entries += all_pairs(s, offsets, columns, weights);
    for (kairos_isa isa = KAIROS_ISA_PORTABLE; isa <= (gpu ? KAIROS_ISA_PORTABLE : kairos_best_isa()); isa++) {
      kairos_search *search = gpu ? kairos_search_gpu() : kairos_search_cpu(isa);
      compare(search, gpu, s, variant, offsets, columns, weights);
      search->destroy(search);
    }
  }
  CHECK(entries > 1000000, "only %zu entries were compared", entries);
  free(s), free(offsets), free(columns), free(weights);
  return test_failures > 0;
}
