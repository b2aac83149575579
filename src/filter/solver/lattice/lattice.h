/* The CPU's kernels for `Weight Spacing`: they interpolate the references' weights, and apply them to the fields where
 * those lie. All memory is the host's.
 *
 * A tile's rows are gathered, multiplied by their weights, and finished as solver/epilogue.h says. The weights are
 * taken in slices that are one vector of members wide, so that what neighbours share stays in the cache.
 */
#ifndef KAIROS_LATTICE_H
#define KAIROS_LATTICE_H

#include "core/isa.h"
#include "solver/lattice/stencils.h"
#include "solver/solver.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A point's weights are `parts` matrices. Each has a row for each member and each static member, and m + 1 columns, as
 * a Kairos::Details::TransformArray has them. With several parts, a level's transform is their weighted sum. */
typedef struct {
  int members, statics, parts;
  int has_control;                              /* or else the last column is left out */
  int layers;                                   /* of the stencils */
  int64_t tile_columns, tile_points, tile_rows; /* at most */
} kairos_lattice_shape;

typedef struct {
  kairos_solver_field rows, statics; /* from its run's first point on */
  const int32_t *places;             /* [dof]: among a point's rows, which are sorted by level */
} kairos_lattice_field;

typedef struct {
  int level, rows;
} kairos_level_rows;

/* Consecutive points that have the same fields. */
typedef struct {
  int64_t first, count;
  int rows; /* of each point */
  int field_count, level_count;
  const kairos_lattice_field *fields;
  const kairos_level_rows *levels;
} kairos_lattice_run;

typedef struct {
  kairos_lattice_shape shape;
  kairos_stencils stencils;
  const kairos_lattice_run *runs; /* in ascending order; together they have every point */
  kairos_relaxation relaxation;

  const int32_t *slots;        /* [reference] */
  const void *weights;         /* [slot], as `pack` left them */
  const double *level_factors; /* [level][part], if there are several parts */
  const int32_t *used;         /* [listed]; a point with 0 is only inflated */
  const double *inflation;     /* [listed] */
} kairos_lattice_job;

/* The memory that these take is aligned to 64 bytes, and its sizes are multiples of that. */
typedef struct {
  size_t (*slot_bytes)(const kairos_lattice_shape *shape);
  void (*pack)(const kairos_lattice_shape *shape, const double *weights, void *slot);
  size_t (*workspace_bytes)(const kairos_lattice_shape *shape);
  /* Returns the number of masked rows. A row's bits do not depend on which tile it is in. */
  int64_t (*update_tile)(const kairos_lattice_job *job, int64_t tile, void *workspace);
} kairos_lattice_kernels;

/* In single precision the weights and the anomalies are floats; means are subtracted and added in double. */
const kairos_lattice_kernels *kairos_lattice_kernels_for(kairos_isa isa, int is_single);

#ifdef __cplusplus
}
#endif

#endif
