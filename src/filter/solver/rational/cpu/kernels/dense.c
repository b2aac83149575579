/* The path for many rows: the transform is formed once, and applied by a matrix product with a row in each lane. */
#include "solver/rational/cpu/kernels/householder.h"
#include "solver/rational/cpu/kernels/paths.h"
#include "solver/rational/cpu/kernels/product.h"
#include "solver/rational/cpu/kernels/reflections.h"
#include "solver/rational/cpu/kernels/rows.h"
#include "solver/rational/cpu/kernels/shifted.h"
#include "solver/rational/cpu/kernels/tile.h"

static void form_transforms(workspace *work, const point_group *group) {
  decompose(work, group);
  if (work->batch->interpolation) return;
  flush_underflows(1);
  form_root(work, work->root);
  reflect_both_sides(work, work->root);
  reflect_back(work, work->mean_weights, work->innovations);
  flush_underflows(0);
}

static void extract_transform(workspace *work, int lane) {
  const int m = work->members;
  for (int top = 0; top < m + work->innovations; top += LANES) {
    const vec *rows[LANES];
    for (int r = 0; r < LANES; r++) {
      const int i = smaller(top + r, m + work->innovations - 1);
      rows[r] = i < m ? work->root + triangle_offset(i) : work->mean_weights + (i - m) * work->pitch;
    }
    vec *block = work->transform + top / LANES * work->pitch;
    for (int left = 0; left < top; left += LANES) {
      vec square[LANES];
#define ENTRY_OF_ROW(r) rows[r][left + c][lane]
      UNROLLED for (int c = 0; c < LANES; c++) block[left + c] = square[c] = (vec){EACH_LANE(ENTRY_OF_ROW)};
      if (top >= m) continue;
      transpose(square);
      vec *mirror = work->transform + left / LANES * work->pitch + top;
      UNROLLED for (int r = 0; r < LANES; r++) mirror[r] = square[r];
    }
    for (int c = 0; c < smaller(LANES, m - top); c++) {
      for (int r = 0; r < LANES; r++) block[top + c][r] = r < c ? rows[c][top + r][lane] : rows[r][top + c][lane];
    }
  }
}

/* The same rows of the next point are likely to follow. */
static void fetch_ahead(panel_product *product, const row_panel *panel) {
  const kairos_solver_field *field = panel->field;
  const size_t size = field->is_float ? sizeof(float) : sizeof(double);
  product->ahead = (uintptr_t)field->data + (panel->offset[LANES - 1] + field->point_stride) * size;
  product->ahead_step = field->member_stride * size;
}

static void analyze_block(workspace *work, int first, int count, vec root_inflation) {
  const int m = work->members, outputs = m + work->innovations;
  vec mean[PRODUCT_PANELS];
  if (!begin_rows(work, first, count, mean)) return;
  panel_product product = {.panel_count = count,
                           .depth = m,
                           .panels = work->tile + first * work->pitch,
                           .panel_pitch = work->pitch,
                           .out_row_step = 1,
                           .out_panel_step = work->pitch};
  for (int row = 0; row < outputs; row += LANES) {
    product.rows = smaller(LANES, outputs - row);
    product.scalars = work->transform + row / LANES * work->pitch;
    product.out = work->analysis + row;
    if (row / LANES < count) fetch_ahead(&product, &work->panels[first + row / LANES]);
    multiply_panels(&product);
  }
  for (int c = 0; c < count; c++)
    finish_rows(work, first + c, mean[c], root_inflation, work->analysis + c * work->pitch);
}

static void analyze_tile(workspace *work, int panels, vec root_inflation) {
  load_tile(work, panels);
  for (int first = 0, count; first < panels; first += count) {
    count = next_piece(panels - first, PRODUCT_PANELS);
    analyze_block(work, first, count, root_inflation);
  }
  store_tile(work, panels);
}

/* Takes the next rows of a field before point `end`, and moves `point` and `dof` past them. */
static void describe_panel(row_panel *panel, const kairos_solver_field *field, int64_t *point, int64_t *dof,
                           int64_t end) {
  int lane = 0;
  for (; lane < LANES && *point < end; lane++) {
    panel->offset[lane] = *point * field->point_stride + *dof * field->dof_stride;
    if (++*dof == field->dofs) *dof = 0, ++*point;
  }
  panel->field = field, panel->present = panel->writable = (1U << lane) - 1;
  for (; lane < LANES; lane++) panel->offset[lane] = panel->offset[0];
}

static void apply_transform(workspace *work, int64_t first, int64_t count) {
  const kairos_batch *batch = work->batch;
  const vec root_inflation = splat(batch->interpolation ? 1 : sqrt(batch->inflation[first]));
  int panels = 0;
  for (int f = 0; f < batch->field_count; f++) {
    for (int64_t point = first, dof = 0; point < first + count && batch->fields[f].dofs > 0;) {
      describe_panel(&work->panels[panels++], &batch->fields[f], &point, &dof, first + count);
      if (panels < work->tile_panels) continue;
      analyze_tile(work, panels, root_inflation);
      panels = 0;
    }
  }
  analyze_tile(work, panels, root_inflation);
}

void analyze_densely(workspace *work, const point_group *group) {
  form_transforms(work, group);
  for (int lane = 0; lane < group->count; lane++) {
    extract_transform(work, lane);
    apply_transform(work, group->point[lane], 1);
  }
}

int64_t analyze_globally(workspace *work, int64_t first, int64_t count, int64_t formed) {
  const kairos_batch *batch = work->batch;
  if (formed < 0 || !share_transform(batch, formed, first)) {
    point_group group = {.path = PATH_DENSE, .count = 1};
    for (int lane = 0; lane < LANES; lane++) group.point[lane] = first;
    form_transforms(work, &group);
    extract_transform(work, 0);
    formed = first;
  }
  for (int64_t point = first; point < first + count && batch->signal; point++) {
    batch->signal[point] = batch->signal[formed];
  }
  apply_transform(work, first, count);
  return formed;
}
