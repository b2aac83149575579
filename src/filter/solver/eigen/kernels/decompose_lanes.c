#include <float.h>

#include "core/simd.h"
#include "solver/eigen/ql.h"

/* Each matrix is scaled to a greatest diagonal entry of 1, so squares below this are far beneath its rounding. */
#define NEGLIGIBLE_SQUARE 1e-200
enum { SWEEPS_PER_EIGENVALUE = 30 };

typedef struct {
  int n;
  int64_t stride;
  vec *a;     /* the lower triangle; then the reflectors, each in the row that it cleared; then the eigenvectors */
  vec *d, *e; /* the tridiagonal matrix; e[i] joins i and i + 1 */
  vec *tau, *p;
} problem;

/* The rows from `first` to `last` that a lane's next sweep is over, and the bulge that starts it. */
typedef struct {
  vec first, last, start;
} block;

static size_t workspace_doubles(int order) { return (size_t)LANES * order * ((order | 1) + 4); }

static vec with_sign_of(vec x, vec sign) { return (vec)((mask)x | ((mask)sign & INT64_MIN)); }

/* Lanes beyond `count` repeat the last matrix. Returns the scale. */
static vec load(const problem *t, int count, const double *matrices) {
  const int n = t->n;
  const double *of[LANES];
  for (int lane = 0; lane < LANES; lane++) of[lane] = matrices + (int64_t)smaller(lane, count - 1) * n * n;
#define ENTRY(lane) of[lane][i * n + j]
  vec scale = splat(DBL_MIN);
  for (int i = 0, j = 0; i < n; i++, j++) scale = greatest(scale, (vec){EACH_LANE(ENTRY)});
  const vec factor = 1 / scale;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++) t->a[i * t->stride + j] = factor * (vec){EACH_LANE(ENTRY)};
  }
  return scale;
}

/* The first n rows and columns become H·A·H, with H = I − tau·v·vᵀ. */
static void reflect_both_sides(const problem *t, int n, const vec *restrict v, vec tau) {
  vec *restrict p = t->p, along = {0};
  for (int i = 0; i < n; i++) {
    const vec *restrict row = t->a + i * t->stride;
    vec sum = row[i] * v[i];
    for (int j = 0; j < i; j++) sum += row[j] * v[j], p[j] += row[j] * v[i];
    p[i] = sum;
  }
  for (int i = 0; i < n; i++) along += p[i] * v[i];
  for (int i = 0; i < n; i++) p[i] = tau * (p[i] - 0.5 * tau * along * v[i]);
  for (int i = 0; i < n; i++) {
    vec *restrict row = t->a + i * t->stride;
    for (int j = 0; j <= i; j++) row[j] = row[j] - v[i] * p[j] - p[i] * v[j];
  }
}

static void tridiagonalize(const problem *t) {
  t->e[t->n - 1] = splat(0);
  for (int i = t->n - 1; i > 0; i--) {
    vec *v = t->a + i * t->stride, squares = {0};
    for (int j = 0; j < i - 1; j++) squares += v[j] * v[j];
    const mask reflects = (mask)(squares > NEGLIGIBLE_SQUARE);
    const vec last = v[i - 1], norm = with_sign_of(square_root(squares + last * last), last);
    t->d[i] = v[i];
    t->e[i - 1] = choose(reflects, -norm, last);
    v[i - 1] = last + norm;
    t->tau[i] = choose(reflects, 1 / choose(reflects, norm * v[i - 1], splat(1)), splat(0));
    reflect_both_sides(t, i, v, t->tau[i]);
  }
  t->d[0] = t->a[0];
}

/* The product of the reflectors grows from the top left corner, over the rows of those that it has used. */
static void multiply_reflectors(const problem *t) {
  for (int n = 1; n <= t->n; n++) {
    for (int j = 0; j < n; j++) t->a[(n - 1) * t->stride + j] = t->a[j * t->stride + n - 1] = splat(j == n - 1);
    if (n == t->n) break;
    const vec *restrict v = t->a + n * t->stride;
    for (int i = 0; i < n; i++) {
      vec *restrict row = t->a + i * t->stride, even = {0}, odd = n % 2 ? row[n - 1] * v[n - 1] : even;
      for (int j = 0; j + 1 < n; j += 2) even += row[j] * v[j], odd += row[j + 1] * v[j + 1];
      const vec along = t->tau[n] * (even + odd);
      for (int j = 0; j < n; j++) row[j] -= along * v[j];
    }
  }
}

/* Each lane's topmost block that is not yet diagonal, with Wilkinson's shift. A lane that is done has first = n. */
static block next_block(const problem *t, int from) {
  vec end = splat(t->n - 1), at_end = t->d[t->n - 1];
  vec first = splat(t->n), last = {0}, top = {0}, second = {0}, between = splat(1), bottom = {0};
  for (int i = t->n - 2; i >= from; i--) {
    const mask joined = (mask)(magnitude(t->e[i]) > DBL_EPSILON / 2 * (magnitude(t->d[i]) + magnitude(t->d[i + 1])));
    t->e[i] = choose(joined, t->e[i], splat(0));
    end = choose(joined, end, splat(i)), at_end = choose(joined, at_end, t->d[i]);
    first = choose(joined, splat(i), first), last = choose(joined, end, last);
    top = choose(joined, t->d[i], top), second = choose(joined, t->d[i + 1], second);
    between = choose(joined, t->e[i], between), bottom = choose(joined, at_end, bottom);
  }
  const vec gap = (second - top) / (2 * between);
  return (block){first, last, bottom - top + between / (gap + with_sign_of(square_root(gap * gap + 1), gap))};
}

/* Chases each lane's bulge up its block. Outside that, its rotations are the identity. */
static void sweep(const problem *t, const block *rows, int first, int last) {
  vec sine = splat(1), cosine = sine, bulge = rows->start, moved = {0};
  for (int i = last - 1; i >= first; i--) {
    const mask inside = (mask)(rows->first <= i) & (mask)(rows->last > i), ends = (mask)(rows->first == i);
    const vec f = sine * t->e[i], b = cosine * t->e[i], squares = f * f + bulge * bulge;
    const mask turns = inside & (mask)(squares > NEGLIGIBLE_SQUARE);
    const vec length = square_root(choose(turns, squares, splat(1))), inverse = 1 / length;
    const vec s = choose(turns, f * inverse, splat(0)), c = choose(turns, bulge * inverse, splat(1));
    const vec below = t->d[i + 1] - moved, mixed = (t->d[i] - below) * s + 2 * c * b;
    sine = choose(inside, s, sine), cosine = choose(inside, c, cosine);
    moved = choose(inside, s * mixed, moved), bulge = choose(inside, c * mixed - b, bulge);
    t->e[i + 1] = choose(inside & (mask)(rows->last > i + 1), choose(turns, length, splat(0)), t->e[i + 1]);
    t->d[i + 1] = choose(inside, below + moved, t->d[i + 1]);
    t->e[i] = choose(ends, bulge, t->e[i]), t->d[i] = choose(ends, t->d[i] - moved, t->d[i]);

    vec *restrict upper = t->a + i * t->stride, *restrict lower = upper + t->stride;
    for (int j = 0, n = t->n; j < n; j++) {
      const vec x = upper[j], y = lower[j];
      upper[j] = subtract_product(c * x, s, y), lower[j] = add_product(c * y, s, x);
    }
  }
}

/* Returns the lanes that did not converge, as bits. */
static unsigned diagonalize(const problem *t) {
  for (int sweeps = 0, from = 0;; sweeps++) {
    const block rows = next_block(t, from);
    const unsigned unfinished = lanes_below(rows.first, splat(t->n));
    if (!unfinished || sweeps == SWEEPS_PER_EIGENVALUE * t->n) return unfinished;
    int last = 0;
    from = t->n;
    for (int lane = 0; lane < LANES; lane++)
      from = smaller(from, (int)rows.first[lane]), last = larger(last, (int)rows.last[lane]);
    sweep(t, &rows, from, last);
  }
}

static void decompose(int order, int count, double *matrices, double *eigenvalues, int32_t *status, double *workspace) {
  const int64_t n = order, stride = n | 1;
  vec *const memory = (vec *)workspace;
  const problem t = {order, stride, memory + 4 * n, memory, memory + n, memory + 2 * n, memory + 3 * n};
  const vec scale = load(&t, count, matrices);
  tridiagonalize(&t);
  multiply_reflectors(&t);
  const unsigned failed = diagonalize(&t);
  for (int lane = 0; lane < count; lane++) status[lane] = (int32_t)(failed >> lane & 1);
  for (int i = 0; i < n; i++) {
    for (int lane = 0; lane < count; lane++) {
      eigenvalues[lane * n + i] = t.d[i][lane] * scale[lane];
      for (int j = 0; j < n; j++) matrices[(lane * n + i) * n + j] = t.a[i * stride + j][lane];
    }
  }
}

const kairos_ql ISA_NAME(ql) = {LANES, workspace_doubles, decompose};
