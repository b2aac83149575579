#include "solver/rational/cpu/kernels/sites.h"

#include "solver/rational/cpu/kernels/strips.h"

enum { LENGTH_CLASSES = 32 }; /* sites are sorted by their number of observations, up to this */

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

/* A strip of every site's O. */
INLINE void multiply_sites(const int diagonals, const int count, const site_table *table, const strip *s) {
  const vec *members = table->packed + s->column / LANES * site_pitch(table);
  ptrdiff_t to_row[SITE_VECTORS];
  UNROLLED for (int i = diagonals; i < count; i++) {
    const int row = row_in_strip(s, i);
    to_row[i] = (ptrdiff_t)site_pitch(table) * (row / LANES * LANES - s->column) + row % LANES;
  }
  const site *sites = table->sites;
  vec *products = table->products;
  for (const int *index = table->sorted, *last = index + table->count; index < last; index++) {
    vec sum[SITE_VECTORS] = {{0}};
    const vec *end = members + sites[*index].length;
    do {
      const vec own = in_register(*members);
      UNROLLED for (int i = 0; i < count; i++) {
        sum[i] =
            add_product(sum[i], own, i < diagonals ? rotated(own, i) : splat(((const double *)members)[to_row[i]]));
      }
    } while (++members < end);
    UNROLLED for (int i = 0; i < count; i++) products[*index * SITE_VECTORS + i] = sum[i];
  }
}

/* The same strip of every point's Σ qO. */
INLINE void add_sites(const int count, const workspace *work, int points, const strip *s) {
  const site_table *table = &work->sites;
  size_t places[SITE_VECTORS];
  UNROLLED for (int i = 0; i < count; i++) places[i] = sums_offset(work, row_in_strip(s, i)) + s->column;
  const term *t = table->terms;
  for (int point = 0; point < points; point += NEIGHBORS) {
    vec sum[NEIGHBORS][SITE_VECTORS] = {{{0}}}, *sums = table->sums + point / LANES * table->sums_pitch + point % LANES;
    UNROLLED for (int i = 0; i < count; i++) {
      UNROLLED for (int n = 0; n < NEIGHBORS; n++) __builtin_prefetch(sums + places[i] + n, 1, 2);
    }
    for (const term *end = table->terms + table->term_ends[point / NEIGHBORS]; t < end; t++) {
      const vec *products = table->products + (size_t)t->site * SITE_VECTORS;
      vec product[SITE_VECTORS];
      UNROLLED for (int i = 0; i < count; i++) product[i] = in_register(products[i]);
      UNROLLED for (int n = 0; n < NEIGHBORS; n++) {
        const vec weight = in_register(splat(t->weights[n]));
        UNROLLED for (int i = 0; i < count; i++) sum[n][i] = add_product(sum[n][i], weight, product[i]);
      }
    }
    UNROLLED for (int i = 0; i < count; i++) {
      UNROLLED for (int n = 0; n < NEIGHBORS; n++) sums[places[i] + n] = sum[n][i];
    }
  }
}

int sum_sites(workspace *work, point_group *groups, int group_count) {
  site_table *table = &work->sites;
  const int listed = list_terms(work, groups, group_count);
  sort_sites(table);
  pack_sites(work);
  for (strip s = {0}; next_strip(work, &s, SITE_VECTORS);) {
    WITH_STRIP(&s, SITE_VECTORS, multiply_sites(diagonals, count, table, &s));
    WITH_CONSTANT(count, s.count, SITE_VECTORS, add_sites(count, work, listed * LANES, &s));
  }
  for (int g = 0; g < listed; g++) groups[g].sums = table->sums + g * table->sums_pitch;
  return listed;
}
