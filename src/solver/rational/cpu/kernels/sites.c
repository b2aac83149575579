#include "solver/rational/cpu/kernels/sites.h"

enum {
  FEWEST_SITES = 4,   /* a boxcar makes one run of a whole row, which no other point shares */
  LENGTH_CLASSES = 32 /* sites are sorted by their number of observations, up to this */
};

int sums_by_sites(const workspace *work, int64_t point) {
  const int m = work->members;
  const int64_t length = row_length(work->batch, point);
  if (length > longest_sited_row(m)) return 0;
  const double *weights = work->batch->weights + work->batch->offsets[point];
  int64_t sites = 1;
  for (int64_t k = 1; k < length; k++) sites += weights[k] != weights[k - 1];
  /* A term runs at half the speed of an observation in gram.c, and finding its site costs the same at any m. */
  return sites >= FEWEST_SITES && (double)length >= (2 + 300.0 / m / m) * (double)sites;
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
  table->sites[table->count] = (site){columns, length};
  table->observations += length;
  return (table->buckets[bucket] = ++table->count) - 1;
}

/* Lists a point's terms from `term` on, and returns their end. A term of weight 0 makes their number even. */
static int list_terms(workspace *work, int64_t point, int term) {
  const kairos_batch *batch = work->batch;
  site_table *table = &work->sites;
  for (size_t first = batch->offsets[point], next, end = batch->offsets[point + 1]; first < end; first = next) {
    for (next = first + 1; next < end && batch->weights[next] == batch->weights[first];) next++;
    table->term_weights[term] = batch->weights[first];
    table->term_sites[term++] = find_site(table, batch->columns + first, (int)(next - first)) * SITE_ROWS;
  }
  if (term % 2 == 0) return term;
  table->term_weights[term] = 0, table->term_sites[term] = table->term_sites[term - 1];
  return term + 1;
}

/* Returns the number of groups whose sites fit. */
static int list_sites(workspace *work, const point_group *groups, int count) {
  site_table *table = &work->sites;
  table->count = table->observations = 0;
  memset(table->buckets, 0, sizeof *table->buckets * 2 * table->capacity);
  int g = 0;
  for (int term = 0; g < smaller(count, table->groups); g++) {
    int64_t entries = 0;
    for (int lane = 0; lane < groups[g].count; lane++) entries += row_length(work->batch, groups[g].point[lane]);
    if (table->observations + entries > table->capacity) break;
    for (int lane = 0; lane < LANES; lane++) {
      if (lane < groups[g].count) term = list_terms(work, groups[g].point[lane], term);
      table->term_ends[g * LANES + lane] = term;
    }
  }
  return g;
}

/* Sites are short loops, whose ends the processor predicts only if equal lengths follow each other. */
static void sort_sites(site_table *table) {
  int starts[LENGTH_CLASSES + 2] = {0};
  for (int i = 0; i < table->count; i++) starts[smaller(table->sites[i].length, LENGTH_CLASSES) + 1]++;
  for (int length = 1; length <= LENGTH_CLASSES; length++) starts[length] += starts[length - 1];
  for (int i = 0; i < table->count; i++) table->sorted[starts[smaller(table->sites[i].length, LENGTH_CLASSES)]++] = i;
}

INLINE size_t site_pitch(const site_table *table) { return site_panel_pitch(table->observations); }

static void pack_sites(const workspace *work) {
  const kairos_normalized *observations = &work->batch->observations;
  const site_table *table = &work->sites;
  const int vectors = vectors_for(work->members + work->innovations);
  const size_t pitch = site_pitch(table);
  vec *packed = table->packed;
  for (int i = 0; i < table->count; i++) {
    const site *s = &table->sites[table->sorted[i]];
    for (int k = 0; k < s->length; k++, packed++) {
      const double *row = observations->rows + s->columns[k] * observations->stride;
      for (int c = 0; c < vectors; c++) packed[c * pitch] = load_unaligned(row + c * LANES);
    }
  }
}

/* A few rows of one vector of every site's O. */
INLINE void multiply_sites(const int rows, const site_table *table, int row, int vector) {
  const vec *members = table->packed + vector * site_pitch(table);
  const double *scalars = (const double *)(table->packed + row / LANES * site_pitch(table)) + row % LANES;
  const site *sites = table->sites;
  vec *products = table->products;
  for (const int *index = table->sorted, *last = index + table->count; index < last; index++) {
    vec sum[SITE_ROWS] = {{0}};
    const vec *end = members + sites[*index].length;
    do {
      const vec own = in_register(*members);
      UNROLLED for (int r = 0; r < rows; r++) sum[r] = add_product(sum[r], splat(scalars[r]), own);
      scalars += LANES;
    } while (++members < end);
    UNROLLED for (int r = 0; r < rows; r++) products[*index * SITE_ROWS + r] = sum[r];
  }
}

/* The same part of every point's Σ qO, to `places` in each group's sums. */
INLINE void add_sites(const int rows, const site_table *table, int points, const size_t *places) {
  const double *weights = table->term_weights;
  const int *sites = table->term_sites;
  const vec *products = table->products;
  ptrdiff_t term = 0;
  for (int point = 0; point < points; point++) {
    vec sum[2][SITE_ROWS] = {{{0}}};
    for (const ptrdiff_t end = table->term_ends[point]; term < end; term += 2) {
      UNROLLED for (int h = 0; h < 2; h++) {
        const vec weight = splat(weights[term + h]), *product = products + sites[term + h];
        UNROLLED for (int r = 0; r < rows; r++) sum[h][r] = add_product(sum[h][r], weight, product[r]);
      }
    }
    vec *sums = table->sums + point / LANES * table->sums_pitch + point % LANES;
    UNROLLED for (int r = 0; r < rows; r++) sums[places[r]] = sum[0][r] + sum[1][r];
  }
}

INLINE void sum_strip(const int rows, const workspace *work, int points, int first) {
  const int m = work->members;
  for (int vector = 0; vector * LANES < smaller(first + rows, m); vector++) {
    size_t places[SITE_ROWS];
    UNROLLED for (int r = 0; r < rows; r++) places[r] = sums_offset(work, first + r) + (size_t)vector * LANES;
    multiply_sites(rows, &work->sites, first, vector);
    add_sites(rows, &work->sites, points, places);
  }
}

int sum_sites(workspace *work, point_group *groups, int count) {
  site_table *table = &work->sites;
  count = list_sites(work, groups, count);
  sort_sites(table);
  pack_sites(work);
  for (int first = 0, end = work->members + work->innovations; first < end; first += SITE_ROWS) {
    WITH_CONSTANT(rows, smaller(SITE_ROWS, end - first), SITE_ROWS, sum_strip(rows, work, count * LANES, first));
  }
  for (int g = 0; g < count; g++) groups[g].sums = table->sums + g * table->sums_pitch;
  return count;
}
