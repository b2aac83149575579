/* One thread's state, and the layout of its arrays. The kernels are compiled for each instruction set and precision,
 * and `real` and `vec` are those of core/simd.h.
 *
 * With S and δ scaled by √ρ, a point's matrix G is SᵀS, or SSᵀ on a dual path. Reflections reduce it to a tridiagonal
 * J = UᵀGU, and T^(−1/2) = √ρ·(I + SᵀS)^(−1/2) follows from solves with I + J + sⱼI.
 *
 * Most points are solved in groups, with one point in each SIMD lane, so that each entry of a matrix is a vector. No
 * lane's bits depend on another lane. Where a lane has fewer observations or poles than its group, it is padded with
 * terms that add exactly nothing, and no sum's order depends on the padding. A point of a large order is reduced by
 * itself instead; blocked.h has that layout. */
#ifndef KAIROS_CPU_WORKSPACE_H
#define KAIROS_CPU_WORKSPACE_H

#include "core/simd.h"
#include "solver/rational/cpu/job.h"
#include "solver/rational/cpu/kernels/tile.h"

enum {
  /* A vector of state rows is this many panels of the tile. */
  PANELS_PER_VECTOR = IS_SINGLE ? 2 : 1,
  /* This many vectors of state rows are transformed together. */
  ROW_BLOCK = 6,
  /* This many shifted systems are solved together, to hide each one's latency; and this many rows share the solves. */
  POLE_BLOCK = 6,
  ROOT_ROWS = VECTOR_REGISTERS == 32 ? 3 : 2,
  MAX_POLE_BLOCKS = KAIROS_MAX_POLES / POLE_BLOCK + 1,
  /* This many points are summed over sites together. */
  NEIGHBORS = LANES == 2 ? 2 : 4,
  /* From this order on, the triangle of a group outgrows a second-level cache of about a megabyte. */
  LARGE_ORDER = VECTOR_BYTES == 64   ? 200
                : VECTOR_BYTES == 32 ? 280
                                     : 400,
  /* The blocked paths gather this many reflections before they apply them. It is a multiple of LANES. */
  REFLECTION_BLOCK = 16,
  VECTORS_PER_LINE = KAIROS_CACHE_LINE / VECTOR_BYTES
};

/* The ways from a point to its analysed rows. On those before PATH_DENSE a lane of the rows is a point. On the others
 * the lanes are rows of one point. */
typedef enum {
  PATH_UNOBSERVED,   /* The rows are only scaled. */
  PATH_DUAL,         /* There are few observations, so SSᵀ is reduced. */
  PATH_PRIMAL,       /* SᵀS is reduced, and each row goes through the reflections. */
  PATH_DENSE,        /* There are many rows, so SᵀS is reduced and the transform is formed once. */
  PATH_BLOCKED,      /* This is the primal path for one point of a large order. */
  PATH_BLOCKED_DUAL, /* This is the dual path for one point of a large order. */
  PATHS
} solution_path;

INLINE int is_dual(solution_path path) { return path == PATH_DUAL || path == PATH_BLOCKED_DUAL; }
INLINE int is_blocked(solution_path path) { return path >= PATH_BLOCKED; }

typedef struct {
  solution_path path;
  int count;            /* This counts the points. The lanes beyond them repeat the last one. */
  const vec *sums;      /* These come from sites.h, unless they are NULL. */
  int64_t point[LANES]; /* These are indices in the batch. */
} point_group;

/* Row i of the factors LDLᵀ of a block of shifted systems. */
typedef struct {
  vec multiplier[POLE_BLOCK]; /* This is −L[i+1][i]. */
  vec diagonal[POLE_BLOCK];   /* This is the inverse's diagonal times the pole's weight, or 1/D[i] for I + J itself. */
} factor_row;

typedef struct {
  int first, end; /* These slots hold poles. Slot 0 of block 0 holds I + J itself. */
  factor_row *rows;
  vec weight[POLE_BLOCK];
} pole_block;

typedef struct {
  const int32_t *columns;
  int length;
  int term; /* This is the site's place among some neighbours' terms, if it is there. */
} site;

typedef struct {
  real weights[NEIGHBORS];
  int site;
} term;

/* The distinct sites of some groups, and their points' terms qO; see sites.h. */
typedef struct {
  int capacity, term_capacity, groups; /* There is room for this many observations, terms and groups. */
  int count, observations;             /* The table holds this many sites, with this many observations. */
  site *sites;
  int *buckets; /* This hash table has 2·capacity places, each 0 or a site's index plus 1. */
  int *sorted;  /* These are the sites' indices in the order of `packed`. */
  vec *packed;  /* The sites' observations are [member / LANES][observation]. */
  term *terms, *unmerged;
  int *term_ends; /* There is one for each NEIGHBORS points. */
  vec *products;  /* A strip of each site's O is [site][vector]. */
  vec *sums;      /* Each group's SᵀS and Sᵀδ are as gram.h has them before they are transposed. */
  size_t sums_pitch;
} site_table;

/* The arrays of the blocked paths, which blocked.h explains. */
typedef struct {
  size_t pitch;
  vec *matrix;
  vec *right_sides;     /* There is a row for each innovation. */
  vec *product;         /* This one row takes G times a vector. */
  vec *pending;         /* These are the rows v and −w of each reflection in the block, in turn. */
  vec *swapped;         /* This takes one vector of each of those rows, with each pair swapped. */
  real *tau;            /* Reflection i is I − τvvᵀ. */
  real *overlaps;       /* For each reflection, these are the products of its v with each v of its block. */
  vec *transposed;      /* A block's vectors v are [coordinate][reflection]. */
  vec *amounts;         /* For each of ROW_BLOCK vectors of rows, these are the multiples of each v that it gets. */
  vec *observed_rows;   /* On the dual path, S is [observation][member / LANES]. */
  vec *observed_panels; /* It is also [observation / LANES][member]. */
} blocked_arrays;

typedef struct {
  /* These describe the current group. Each lane has its own ρ and √ρ. */
  vec inflation;
  pole_block blocks[MAX_POLE_BLOCKS];
  double root_inflation[LANES];
  int pole_blocks;
  unsigned declined; /* The points in these lanes need a higher precision. */

  const kairos_batch *batch;
  const kairos_poles *poles;
  const real *observations; /* These are the batch's normalised rows, in the working precision. */
  int64_t observation_stride;
  const float *wild_sizes; /* These are as single_copy.h has them, or NULL if all are 0. */
  int members, innovations;
  int64_t dofs;              /* This is summed over the batch's fields. */
  kairos_cpu_window *window; /* It takes the points that need a higher precision. */

  /* Every array of rows from here on has this many vectors from one row to the next, but for the triangles. */
  size_t pitch;
  int order;                    /* This is the order of G. */
  vec *matrix;                  /* This is the lower triangle of G. After the reduction, row i holds reflection i. */
  vec *tau;                     /* Reflection i is I − τvvᵀ, on the coordinates below i. */
  vec *overlap;                 /* At an even i, this is the product of the vectors of reflections i and i + 1. */
  vec *diagonal, *off_diagonal; /* These are J[i][i] and J[i+1][i]. */
  vec *mean_weights; /* Each innovation's row is Sᵀδ, or δ on a dual path; later it is (I + J)⁻¹Uᵀ times that. */

  vec *packed;           /* These are the observations that gram.c is summing. */
  vec *observed;         /* On the dual path, these are the rows of S. */
  vec *weak_innovations; /* On a dual path, there is a row for each innovation; see dual.h. */
  vec *root;             /* On the dense path, this is the lower triangle of (I + SᵀS)^(−1/2). */
  vec *transform;        /* On the dense path, this is one point's transform; see dense.h. */
  site_table sites;
  blocked_arrays blocked;

  state_tile tile;
  vec *anomalies; /* In single precision, these ROW_BLOCK rows are the scaled anomalies of rows.h. */
  vec *analysis;  /* These ROW_BLOCK rows are the transformed anomalies, then an increment for each innovation. */
  vec *projected; /* On a dual path, these ROW_BLOCK rows are in the space of the observations. */
  vec *scratch;   /* These are ROOT_ROWS rows. */
} workspace;

/* The rows of a triangle are padded to whole squares of LANES × LANES. */
INLINE size_t triangle_offset(int row) {
  const size_t block = (unsigned)row / LANES;
  return (block + 1) * (block * (LANES * LANES / 2) + (size_t)((unsigned)row % LANES * LANES));
}

/* A group's sums are a triangle, and then a row for each innovation. */
INLINE size_t sums_offset(const workspace *work, int row) {
  const int m = work->members;
  return row < m ? triangle_offset(row) : triangle_offset(m) + (row - m) * work->pitch;
}

/* Rounds up to an odd number of cache lines. Rows with such a pitch fall into different sets of the cache. */
INLINE size_t odd_pitch(int vectors) {
  return (size_t)((vectors + VECTORS_PER_LINE - 1) / VECTORS_PER_LINE | 1) * VECTORS_PER_LINE;
}

INLINE int64_t row_length(const kairos_batch *batch, int64_t point) {
  return (int64_t)(batch->offsets[point + 1] - batch->offsets[point]);
}

INLINE const real *observation_row(const workspace *work, int32_t column) {
  return work->observations + column * work->observation_stride;
}

#endif
