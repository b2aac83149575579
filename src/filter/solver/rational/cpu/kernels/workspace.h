/* One thread's state. Points are solved in groups, one point in each SIMD lane.
 *
 * With S and δ scaled by √ρ, a group's matrix G is SᵀS, or SSᵀ on the dual path. Reflections reduce it to a
 * tridiagonal J = UᵀGU, and T^(−1/2) = √ρ·(I + SᵀS)^(−1/2) follows from solves with I + J + sⱼI.
 *
 * No lane's bits depend on another lane: where a lane has fewer observations or poles than its group, it is padded
 * with terms that add exactly nothing, and no sum's order depends on the padding. */
#ifndef KAIROS_CPU_WORKSPACE_H
#define KAIROS_CPU_WORKSPACE_H

#include "core/simd.h"
#include "solver/rational/cpu/job.h"

enum {
  ROW_BLOCK = 6,                             /* panels of state rows that are transformed together */
  POLE_BLOCK = 6,                            /* shifted systems that are solved together, to hide each one's latency */
  ROOT_ROWS = LANES == 8 ? 3 : 2,            /* rows that share those solves */
  WINDOW = 128,                              /* consecutive points that a thread claims and groups */
  DIAGONALS = LANES / 2 + 1,                 /* see strips.h */
  NEIGHBORS = LANES == 2 ? 2 : 4,            /* points that are summed over sites together */
  SITE_VECTORS = LANES == 2 ? 4 : DIAGONALS, /* of each one's sums, at a time */
  MAX_POLE_BLOCKS = KAIROS_MAX_POLES / POLE_BLOCK + 1
};

typedef enum {
  PATH_UNOBSERVED,   /* only scale */
  PATH_DUAL,         /* few observations: reduce SSᵀ */
  PATH_PRIMAL,       /* reduce SᵀS, and take each row through the reflections */
  PATH_INTERPOLATED, /* few rows, and a transform from the references' */
  PATH_DENSE         /* many rows: reduce SᵀS, and form the transform once */
} solution_path;

typedef struct {
  solution_path path;
  int count;             /* of points; the lanes beyond it repeat the last one */
  const vec *sums;       /* from sites.h, or NULL */
  int64_t point[LANES];  /* on the dual path, by ascending number of observations */
  int64_t listed[LANES]; /* their places in the batch's interpolation, if it has one */
} point_group;

/* LANES state rows of one field. Sets of lanes are bits. */
typedef struct {
  const kairos_solver_field *field;
  int64_t offset[LANES];      /* of each row in the field, in elements; lanes without a row repeat another's */
  int contiguous;             /* the offsets are consecutive */
  int paired;                 /* each row is of doubles, and directly followed by that of the next panel */
  unsigned present, writable; /* lanes that hold a row; those of them that the analysis may change */
} row_panel;

/* Row i of the factors LDLᵀ of a block of shifted systems. */
typedef struct {
  vec multiplier[POLE_BLOCK]; /* −L[i+1][i] */
  vec diagonal[POLE_BLOCK];   /* of the inverse, times the pole's weight; for I + J itself, 1/D[i] */
} factor_row;

typedef struct {
  int first, end; /* the slots that hold poles; slot 0 of block 0 holds I + J itself */
  factor_row *rows;
  vec weight[POLE_BLOCK];
} pole_block;

typedef struct {
  const int32_t *columns;
  int length;
  int term; /* its place among some neighbours' terms, if it is there */
} site;

typedef struct {
  double weights[NEIGHBORS];
  int site;
} term;

/* The distinct sites of some groups, and their points' terms qO; see sites.h. */
typedef struct {
  int capacity, term_capacity, groups; /* the most observations, terms and groups */
  int count, observations;             /* of the sites in the table */
  site *sites;
  int *buckets; /* [2·capacity]: a hash table of the sites' indices plus one */
  int *sorted;  /* the sites' indices in the order of `packed` */
  vec *packed;  /* their observations: [member / LANES][site_panel_pitch] */
  term *terms, *unmerged;
  int *term_ends; /* for each NEIGHBORS points */
  vec *products;  /* [site][SITE_VECTORS] */
  vec *sums;      /* per group, SᵀS and Sᵀδ before they are transposed; see strips.h */
  size_t sums_pitch;
} site_table;

typedef struct {
  pole_block blocks[MAX_POLE_BLOCKS];
  vec root_inflation;
  int pole_blocks;

  const kairos_batch *batch;
  const kairos_poles *poles;
  int members, innovations;
  double weight_scale; /* 1/√(m−1), unless the weights include it */
  int64_t dofs;        /* summed over the batch's fields */
  int64_t masked_rows;
  size_t pitch; /* vectors from one row to the next, in every array of rows below but the triangles */

  int order;                    /* of G */
  vec *matrix;                  /* the lower triangle of G; after the reduction, row i holds reflection i */
  vec *tau;                     /* reflection i is I − τvvᵀ, on the coordinates below i */
  vec *overlap;                 /* at even i, the product of the vectors of reflections i and i + 1 */
  vec *diagonal, *off_diagonal; /* J[i][i] and J[i+1][i] */
  vec *mean_weights; /* a row per innovation: Sᵀδ, or δ on the dual path; then (I + J)⁻¹Uᵀ times that */

  vec *observed;         /* dual path: the rows of S */
  vec *weak_innovations; /* dual path: a row per innovation; see dual.c */
  vec *root;             /* dense path: the lower triangle of (I + SᵀS)^(−1/2) */
  vec *transform;        /* dense path: one point's root, then its mean weights; LANES of their rows to a row */

  site_table sites;

  int tile_panels;
  row_panel *panels;
  vec *tile;      /* a row per panel: its members, then the control member */
  vec *analysis;  /* a row per panel of a block: transformed anomalies, then an increment per innovation */
  vec *projected; /* ROW_BLOCK rows */
  vec *scratch;   /* ROOT_ROWS rows */
} workspace;

/* Rows of a triangle are padded to whole squares of LANES × LANES. */
INLINE size_t triangle_offset(int row) {
  const size_t block = (unsigned)row / LANES;
  return (block + 1) * (block * (LANES * LANES / 2) + (size_t)((unsigned)row % LANES * LANES));
}

/* A group's sums are a triangle, then a row per innovation. */
INLINE size_t sums_offset(const workspace *work, int row) {
  const int m = work->members;
  return row < m ? triangle_offset(row) : triangle_offset(m) + (row - m) * work->pitch;
}

/* An odd number of cache lines, so that the panels fall into different sets. */
INLINE size_t site_panel_pitch(int observations) {
  const size_t per_line = KAIROS_CACHE_LINE / sizeof(vec);
  return ((observations + per_line - 1) / per_line | 1) * per_line;
}

INLINE int64_t row_length(const kairos_batch *batch, int64_t point) {
  return (int64_t)(batch->offsets[point + 1] - batch->offsets[point]);
}

INLINE const double *observation_row(const kairos_batch *batch, size_t entry) {
  return batch->observations.rows + batch->columns[entry] * batch->observations.stride;
}

/* Points the arrays into `memory`, unless that is NULL. Returns the bytes that they take. */
#define lay_out_workspace ISA_NAME(lay_out_workspace)
size_t lay_out_workspace(workspace *work, const kairos_shape *shape, char *memory);

#endif
