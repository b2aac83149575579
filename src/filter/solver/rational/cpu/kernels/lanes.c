/* The paths that never form a transform: each row is reflected, solved for and reflected back, a point in each lane. */
#include "solver/rational/cpu/kernels/dual.h"
#include "solver/rational/cpu/kernels/interpolated.h"
#include "solver/rational/cpu/kernels/paths.h"
#include "solver/rational/cpu/kernels/product.h"
#include "solver/rational/cpu/kernels/reflections.h"
#include "solver/rational/cpu/kernels/rows.h"
#include "solver/rational/cpu/kernels/shifted.h"
#include "solver/rational/cpu/kernels/tile.h"

/* x ← UFUᵀx, adding x·(I + G)⁻¹δ to the increments on the way. */
static void apply_decomposition(workspace *work, vec *rows, int count) {
  vec *increments = work->analysis + work->members;
  reflect_forward(work, rows, count);
  multiply_lanes(&(lane_product){.rows = count,
                                 .columns = work->innovations,
                                 .depth = work->order,
                                 .left = rows,
                                 .right = work->mean_weights,
                                 .start = increments,
                                 .out = increments,
                                 .pitch = work->pitch,
                                 .out_pitch = work->pitch,
                                 .column_step = work->pitch,
                                 .depth_step = 1});
  apply_root(work, rows, count);
  reflect_back(work, rows, count);
}

static void transform_rows(workspace *work, solution_path path, const vec *anomalies, int count) {
  if (path == PATH_INTERPOLATED) {
    multiply_by_weights(work, anomalies, count);
    return;
  }
  if (path == PATH_DUAL) {
    project_rows(work, anomalies, count);
    apply_decomposition(work, work->projected, count);
    expand_rows(work, anomalies, count);
    return;
  }
  for (int r = 0; r < count; r++) {
    vec *row = work->analysis + r * work->pitch;
    memcpy(row, anomalies + r * work->pitch, work->members * sizeof *row);
    for (int i = 0; i < KAIROS_MAX_INNOVATIONS; i++) row[work->members + i] = splat(0);
  }
  apply_decomposition(work, work->analysis, count);
}

static void analyze_block(workspace *work, solution_path path, int first, int count) {
  vec mean[ROW_BLOCK];
  if (!begin_rows(work, first, count, mean)) return;
  if (path != PATH_UNOBSERVED) transform_rows(work, path, work->tile + first * work->pitch, count);
  for (int r = 0; r < count; r++) {
    vec *analysis = path == PATH_UNOBSERVED ? NULL : work->analysis + r * work->pitch;
    finish_rows(work, first + r, mean[r], work->root_inflation, analysis);
  }
}

/* Dofs are numbered through all the fields. */
static void describe_panels(const kairos_batch *batch, const point_group *group, int64_t dof, int count,
                            row_panel *panels) {
  unsigned writable = 0;
  for (int lane = 0; lane < group->count; lane++) {
    const int64_t point = group->point[lane];
    writable |= (unsigned)!kairos_is_untouched(&batch->relaxation, batch->used[point], batch->inflation[point]) << lane;
  }
  const kairos_solver_field *field = batch->fields;
  for (row_panel *panel = panels; panel < panels + count; panel++, dof++) {
    for (; dof >= field->dofs; field++) dof -= field->dofs;
    panel->field = field, panel->present = (1U << group->count) - 1, panel->writable = writable;
    for (int lane = 0; lane < LANES; lane++) {
      panel->offset[lane] = group->point[lane] * field->point_stride + dof * field->dof_stride;
    }
  }
}

/* The workspace holds one decomposition, so a tile holds either all the dofs of its groups or some of one group's. */
static void analyze_tile(workspace *work, const point_group *groups, int count, int64_t first_dof, int dofs) {
  for (int g = 0; g < count; g++) describe_panels(work->batch, &groups[g], first_dof, dofs, work->panels + g * dofs);
  load_tile(work, count * dofs);
  for (int g = 0; g < count; g++) {
    if (first_dof == 0) decompose(work, &groups[g]);
    for (int done = 0, block; done < dofs; done += block) {
      block = next_piece(dofs - done, ROW_BLOCK);
      analyze_block(work, groups[g].path, g * dofs + done, block);
    }
  }
  store_tile(work, count * dofs);
}

void analyze_by_lanes(workspace *work, const point_group *groups, int count) {
  const int dofs_per_tile = (int)(work->dofs < work->tile_panels ? work->dofs : work->tile_panels);
  const int groups_per_tile = dofs_per_tile > 0 ? work->tile_panels / dofs_per_tile : count;
  for (int g = 0; g < count; g += groups_per_tile) {
    int64_t done = 0;
    do {
      const int dofs = (int)(work->dofs - done < dofs_per_tile ? work->dofs - done : dofs_per_tile);
      analyze_tile(work, groups + g, smaller(groups_per_tile, count - g), done, dofs);
      done += dofs;
    } while (done < work->dofs);
  }
}
