/* From rows of Q to the table of sites.h: the distinct sites, and the terms that neighbouring points sum together. */
#include "solver/rational/cpu/kernels/sites.h"

enum { FEWEST_SITES = 4 }; /* a boxcar makes one run of a whole row, which no other point shares */

int sums_by_sites(const workspace *work, int64_t point) {
  const int m = work->members;
  const int64_t length = row_length(work->batch, point);
  if (length > longest_sited_row(m)) return 0;
  const double *weights = work->batch->weights + work->batch->offsets[point];
  /* Neighbours' sites add a third to the terms, and finding a site costs the same at any m. */
  const int64_t most = length * m * m / (9 * m * m / 4 + 600);
  int64_t sites = 1, k = 1;
  for (; k + LANES <= length && sites <= most; k += LANES) {
    sites += __builtin_popcount(lane_bits((mask)(load_unaligned(weights + k) != load_unaligned(weights + k - 1))));
  }
  for (; k < length && sites <= most; k++) sites += weights[k] != weights[k - 1];
  return sites >= FEWEST_SITES && sites <= most;
}

static int same_columns(const int32_t *a, const int32_t *b, int length) {
  int32_t difference = 0;
  for (int k = 0; k < length; k++) difference |= a[k] ^ b[k];
  return difference == 0;
}

/* Returns the index of the site with these observations, adding it if it is new. */
static int find_site(site_table *table, const int32_t *columns, int length) {
  const unsigned buckets = 2 * table->capacity;
  unsigned bucket = (uint64_t)(((uint32_t)columns[0] * 8 + length) * 2654435761U) * buckets >> 32;
  for (; table->buckets[bucket] != 0; bucket = bucket + 1 < buckets ? bucket + 1 : 0) {
    const int index = table->buckets[bucket] - 1;
    if (table->sites[index].length == length && same_columns(table->sites[index].columns, columns, length))
      return index;
  }
  table->sites[table->count] = (site){columns, length, -1};
  table->observations += length;
  return (table->buckets[bucket] = ++table->count) - 1;
}

/* Merges a point's terms with the `count` at `terms`, which are its neighbours'. Returns their new number. The point
 * shares a term only if that comes after its last, so its own order holds whatever theirs is. */
static int merge_terms(workspace *work, int64_t point, int neighbor, term *terms, int count) {
  const kairos_batch *batch = work->batch;
  site_table *table = &work->sites;
  const term *before = memcpy(table->unmerged, terms, count * sizeof *terms);
  for (int t = 0; t < count; t++) table->sites[before[t].site].term = t;
  term *merged = terms;
  int taken = 0;
  for (size_t first = batch->offsets[point], next, end = batch->offsets[point + 1]; first < end; first = next) {
    for (next = first + 1; next < end && batch->weights[next] == batch->weights[first];) next++;
    const int index = find_site(table, batch->columns + first, (int)(next - first)), shared = table->sites[index].term;
    if (shared >= taken && shared < count && before[shared].site == index) {
      while (taken <= shared) *merged++ = before[taken++];
    } else {
      *merged++ = (term){.site = index};
    }
    merged[-1].weights[neighbor] = batch->weights[first];
  }
  while (taken < count) *merged++ = before[taken++];
  return (int)(merged - terms);
}

int list_terms(workspace *work, const point_group *groups, int count) {
  site_table *table = &work->sites;
  table->count = table->observations = 0;
  memset(table->buckets, 0, sizeof *table->buckets * 2 * table->capacity);
  int g = 0;
  for (int listed = 0; g < smaller(count, table->groups); g++) {
    int64_t entries = 0;
    for (int lane = 0; lane < groups[g].count; lane++) entries += row_length(work->batch, groups[g].point[lane]);
    if (table->observations + entries > table->capacity || listed + entries > table->term_capacity) break;
    for (int first = 0; first < LANES; first += NEIGHBORS) {
      int terms = 0;
      for (int lane = first; lane < smaller(first + NEIGHBORS, groups[g].count); lane++) {
        terms = merge_terms(work, groups[g].point[lane], lane - first, table->terms + listed, terms);
      }
      table->term_ends[(g * LANES + first) / NEIGHBORS] = listed += terms;
    }
  }
  return g;
}
