/* A reflection I − τvvᵀ on both sides of a symmetric A is the update A −= vwᵀ + wvᵀ, with p = Av and
 * w = τp − (τ²/2)(p·v)v. Each update is put off until the next reflection, u, needs its own product, so that one pass
 * over memory serves both. Rows are reflected in the same way. */
#include "solver/rational/cpu/kernels/householder.h"

enum { SWEEP_ROWS = LANES == 8 ? 4 : 2 };

/* A row's squared norm below which it is not reflected: it is nothing beside I, and τ might overflow. */
static const double negligible = 1e-40;

/* The parts of a pass. */
enum { UPDATE = 1, PRODUCT = 2 };

typedef struct {
  vec *triangle;
  const vec *v, *u;
  vec *w, *p;
} sweep;

INLINE vec updated(vec entry, vec v_row, vec w_row, vec v_column, vec w_column) {
  return subtract_product(subtract_product(entry, v_row, w_column), w_row, v_column);
}

INLINE void sweep_rows(const int parts, const int count, const sweep *s, int first) {
  const vec *v = s->v, *w = s->w, *u = s->u;
  vec *p = s->p, *row[SWEEP_ROWS], v_row[SWEEP_ROWS], w_row[SWEEP_ROWS], u_row[SWEEP_ROWS], sum[SWEEP_ROWS];
  UNROLLED for (int r = 0; r < count; r++) {
    row[r] = s->triangle + triangle_offset(first + r);
    v_row[r] = v[first + r], w_row[r] = w[first + r], u_row[r] = u[first + r], sum[r] = splat(0);
  }
  for (int j = 0; j < first; j++) {
    const vec v_column = v[j], w_column = w[j], u_column = u[j];
    vec p_column = p[j];
    UNROLLED for (int r = 0; r < count; r++) {
      vec entry = row[r][j];
      if (parts & UPDATE) row[r][j] = entry = updated(entry, v_row[r], w_row[r], v_column, w_column);
      sum[r] = add_product(sum[r], entry, u_column);
      p_column = add_product(p_column, entry, u_row[r]);
    }
    if (parts & PRODUCT) p[j] = p_column;
  }
  UNROLLED for (int r = 0; r < count; r++) {
    UNROLLED for (int c = 0; c <= r; c++) {
      vec entry = row[r][first + c];
      if (parts & UPDATE) row[r][first + c] = entry = updated(entry, v_row[r], w_row[r], v_row[c], w_row[c]);
      sum[r] = add_product(sum[r], entry, u_row[c]);
      if (c < r) sum[c] = add_product(sum[c], entry, u_row[r]);
    }
  }
  if (!(parts & PRODUCT)) return;
  UNROLLED for (int r = 0; r < count; r++) p[first + r] = sum[r];
}

/* A −= vwᵀ + wvᵀ, then p = Au, on the leading rows. */
INLINE void sweep_triangle(const int parts, const sweep *s, int rows) {
  int first = rows % SWEEP_ROWS;
  WITH_CONSTANT(count, first, SWEEP_ROWS - 1, sweep_rows(parts, count, s, 0));
  for (; first < rows; first += SWEEP_ROWS) sweep_rows(parts, SWEEP_ROWS, s, first);
}

INLINE vec dot(const vec *a, const vec *b, int length) {
  vec sum[4] = {{0}};
  int j = 0;
  for (; j + 4 <= length; j += 4) {
    UNROLLED for (int i = 0; i < 4; i++) sum[i] = add_product(sum[i], a[j + i], b[j + i]);
  }
  UNROLLED for (int i = 0; i < 3; i++) {
    if (j + i < length) sum[i] = add_product(sum[i], a[j + i], b[j + i]);
  }
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/* Makes the reflection u, whose product is known, the one whose update is put off. */
INLINE void defer_update(sweep *s, vec tau, int length) {
  const vec *u = s->v = s->u, *p = s->p;
  const vec along = 0.5 * tau * tau * dot(p, u, length);
  for (int j = 0; j < length; j++) s->w[j] = subtract_product(tau * p[j], along, u[j]);
}

INLINE void update_row(const sweep *s, int i) {
  vec *row = s->triangle + triangle_offset(i);
  const vec v_row = s->v[i], w_row = s->w[i];
  for (int j = 0; j <= i; j++) row[j] = updated(row[j], v_row, w_row, s->v[j], s->w[j]);
}

/* Turns row i into its reflection's vector, followed by a zero. */
INLINE void make_reflection(workspace *work, vec *row, int i) {
  const vec squares = dot(row, row, i), last = row[i - 1];
  const vec norm = (vec)((mask)square_root(squares) | ((mask)last & INT64_MIN));
  const mask skip = (mask)(squares < negligible);
  work->diagonal[i] = row[i];
  work->off_diagonal[i - 1] = choose(skip, last, -norm);
  work->tau[i] = choose(skip, splat(0), 1 / add_product(squares, last, norm));
  row[i - 1] = last + norm, row[i] = splat(0);
}

void tridiagonalize(workspace *work) {
  const int last = work->order - 1;
  sweep s = {.triangle = work->matrix, .v = work->matrix, .w = work->scratch, .p = work->scratch + work->pitch};
  for (int i = last; i >= 2; i--) {
    vec *row = work->matrix + triangle_offset(i);
    make_reflection(work, row, i);
    s.u = row;
    if (i == last) {
      sweep_triangle(PRODUCT, &s, i);
    } else {
      sweep_triangle(UPDATE | PRODUCT, &s, i);
    }
    defer_update(&s, work->tau[i], i);
    update_row(&s, i - 1);
  }
  if (last >= 2) update_row(&s, 0);
  work->diagonal[0] = work->matrix[0];
  if (last >= 1) {
    const vec *row = work->matrix + triangle_offset(1);
    work->off_diagonal[0] = row[0], work->diagonal[1] = row[1];
  }
  work->off_diagonal[last] = splat(0);
}

INLINE void reflect_column(const int parts, const int count, vec *x, size_t pitch, vec v, vec u, const vec *amount,
                           vec *sum) {
  UNROLLED for (int r = 0; r < count; r++) {
    vec entry = x[r * pitch];
    if (parts & UPDATE) x[r * pitch] = entry = subtract_product(entry, amount[r], v);
    if (parts & PRODUCT) sum[r] = add_product(sum[r], entry, u);
  }
}

/* x −= amount·v, then amount = τ(x·u). The zero after the shorter vector makes them equally long. */
INLINE void reflect_step(const int parts, const int count, const workspace *work, vec *x, size_t pitch, int done,
                         int next, vec *amount) {
  const vec *v = work->matrix + triangle_offset(done), *u = work->matrix + triangle_offset(next);
  const int length = larger(done, next);
  vec even[ROW_BLOCK] = {{0}}, odd[ROW_BLOCK] = {{0}};
  int j = 0;
  for (; j + 1 < length; j += 2) {
    reflect_column(parts, count, x + j, pitch, v[j], u[j], amount, even);
    reflect_column(parts, count, x + j + 1, pitch, v[j + 1], u[j + 1], amount, odd);
  }
  if (j < length) reflect_column(parts, count, x + j, pitch, v[j], u[j], amount, even);
  UNROLLED for (int r = 0; r < count; r++) amount[r] = work->tau[next] * (even[r] + odd[r]);
}

INLINE void reflect_block(const int count, const workspace *work, vec *x, size_t pitch, int first, int last) {
  const int step = first < last ? 1 : -1;
  vec amount[ROW_BLOCK];
  reflect_step(PRODUCT, count, work, x, pitch, first, first, amount);
  for (int i = first; i != last; i += step) reflect_step(UPDATE | PRODUCT, count, work, x, pitch, i, i + step, amount);
  reflect_step(UPDATE, count, work, x, pitch, last, last, amount);
}

/* Applies the reflections from `first` to `last`, in either order. */
static void reflect(const workspace *work, vec *rows, size_t pitch, int count, int first, int last) {
  WITH_CONSTANT(constant, count, ROW_BLOCK, reflect_block(constant, work, rows, pitch, first, last));
}

void reflect_forward(const workspace *work, vec *rows, int count) {
  if (work->order > 2) reflect(work, rows, work->pitch, count, work->order - 1, 2);
}

void reflect_back(const workspace *work, vec *rows, int count) {
  if (work->order > 2) reflect(work, rows, work->pitch, count, 2, work->order - 1);
}

/* The reflections up to i reach row i from the right alone, and can be applied to it ahead of the others. */
static void reflect_from_the_right(const workspace *work, vec *triangle) {
  const int step = smaller(ROW_BLOCK, LANES);
  for (int first = 0; first < work->order; first += step) {
    const int count = smaller(step, work->order - first), shared = first < 2 ? 1 : first;
    const size_t pitch = triangle_offset(first + 1) - triangle_offset(first);
    vec *rows = triangle + triangle_offset(first);
    if (shared >= 2) reflect(work, rows, pitch, count, 2, shared);
    for (int i = shared + 1; i < first + count; i++) reflect(work, rows + (i - first) * pitch, pitch, 1, shared + 1, i);
  }
}

void reflect_both_sides(const workspace *work, vec *triangle) {
  const int last = work->order - 1;
  if (last < 2) return;
  reflect_from_the_right(work, triangle);
  sweep s = {.triangle = triangle, .v = work->matrix, .w = work->scratch, .p = work->scratch + work->pitch};
  for (int i = 2; i <= last; i++) {
    s.u = work->matrix + triangle_offset(i);
    if (i == 2) {
      sweep_triangle(PRODUCT, &s, i);
    } else {
      sweep_triangle(UPDATE | PRODUCT, &s, i);
    }
    defer_update(&s, work->tau[i], i);
    s.w[i] = splat(0);
  }
  sweep_triangle(UPDATE, &s, last);
}
