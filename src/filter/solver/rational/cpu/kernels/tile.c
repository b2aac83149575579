/* Members often lie a large power of two apart, where they compete for the same few cache lines. So all the panels
 * are walked for a few members at a time, and each line is done with before it is evicted. */
#include "solver/rational/cpu/kernels/tile.h"

enum { MEMBER_BLOCK = 4, ALL_LANES = (1 << LANES) - 1 };

typedef float float_vec __attribute__((vector_size(4 * LANES)));

INLINE vec load_member(const int is_float, const int contiguous, const char *member, const int64_t *offset) {
  if (contiguous && is_float) {
    float_vec values;
    memcpy(&values, (const float *)member + offset[0], sizeof values);
    return __builtin_convertvector(values, vec);
  }
  if (contiguous) return load_unaligned((const double *)member + offset[0]);
#define LOAD_LANE(lane) kairos_load(member, is_float, offset[lane])
  return (vec){EACH_LANE(LOAD_LANE)};
}

INLINE void store_member(const int is_float, const int contiguous, char *member, const int64_t *offset, unsigned lanes,
                         vec values) {
  if (contiguous && is_float) {
    const float_vec rounded = __builtin_convertvector(values, float_vec);
    memcpy((float *)member + offset[0], &rounded, sizeof rounded);
  } else if (contiguous) {
    memcpy((double *)member + offset[0], &values, sizeof values);
  } else {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
      if (lanes >> lane & 1) kairos_store(member, is_float, offset[lane], values[lane]);
    }
  }
}

INLINE void move_as(const int store, const int is_float, const int contiguous, const row_panel *panel, unsigned lanes,
                    void *data, int first, int count, vec *values) {
  const int64_t step = panel->field->member_stride * (int64_t)(is_float ? sizeof(float) : sizeof(double));
  char *member = (char *)data + first * step;
  int64_t offset[LANES];
  UNROLLED for (int lane = 0; lane < LANES; lane++) offset[lane] = panel->offset[lane];
  for (int j = 0; j < count; j++, member += step) {
    if (store) {
      store_member(is_float, contiguous, member, offset, lanes, values[j]);
    } else {
      values[j] = load_member(is_float, contiguous, member, offset);
    }
  }
}

INLINE void move_typed(const int store, const int is_float, const row_panel *panel, unsigned lanes, void *data,
                       int first, int count, vec *values) {
  if (lanes != ALL_LANES) {
    move_as(store, is_float, 0, panel, lanes, data, first, count, values);
  } else if (panel->contiguous) {
    move_as(store, is_float, 1, panel, ALL_LANES, data, first, count, values);
  } else {
    move_as(store, is_float, 0, panel, ALL_LANES, data, first, count, values);
  }
}

/* Moves `count` members of a panel's `lanes`, from member `first` of `data` on. */
INLINE void move(const int store, const row_panel *panel, unsigned lanes, void *data, int first, int count,
                 vec *values) {
  if (lanes == 0) return;
  if (panel->field->is_float) {
    move_typed(store, 1, panel, lanes, data, first, count, values);
  } else {
    move_typed(store, 0, panel, lanes, data, first, count, values);
  }
}

/* Two panels at once, with half the loads or stores. */
INLINE void move_pair(const int store, const row_panel *panel, int first, int count, vec *values, size_t pitch) {
  const int64_t step = panel->field->member_stride;
  double *member = (double *)panel->field->data + first * step;
  int64_t offset[LANES];
  UNROLLED for (int lane = 0; lane < LANES; lane++) offset[lane] = panel->offset[lane];
  for (int j = 0; j < count; j++, member += step) {
    vec rows[2] = {store ? values[j] : load_pairs(member, offset),
                   store ? values[pitch + j] : load_pairs(member, offset + 1)};
    transpose_pairs(rows);
    if (store) {
      store_pairs(member, offset, rows[0]), store_pairs(member, offset + 1, rows[1]);
    } else {
      values[j] = rows[0], values[pitch + j] = rows[1];
    }
  }
}

INLINE void move_members(const int store, const workspace *work, int panels, int first, int count) {
  const size_t pitch = work->pitch;
  vec *values = work->tile + first;
  for (const row_panel *panel = work->panels, *end = panel + panels; panel < end; panel++, values += pitch) {
    if (panel->paired && (!store || (panel[0].writable & panel[1].writable) == ALL_LANES)) {
      move_pair(store, panel, first, count, values, pitch);
      panel++, values += pitch;
    } else {
      move(store, panel, store ? panel->writable : ALL_LANES, panel->field->data, first, count, values);
    }
  }
}

INLINE void move_tile(const int store, const workspace *work, int panels) {
  const int m = work->members;
  int first = 0;
  for (; first + MEMBER_BLOCK <= m; first += MEMBER_BLOCK) move_members(store, work, panels, first, MEMBER_BLOCK);
  if (first < m) move_members(store, work, panels, first, m - first);
  for (int i = 0; i < panels && work->innovations > 1; i++) {
    const row_panel *panel = &work->panels[i];
    if (!panel->field->control) continue;
    vec *control = work->tile + i * work->pitch + m;
    move(store, panel, store ? panel->writable : ALL_LANES, panel->field->control, 0, 1, control);
  }
}

void load_tile(workspace *work, int count) {
  for (row_panel *panel = work->panels, *last = panel + count - 1; panel <= last; panel++) {
    panel->contiguous = 1;
    for (int lane = 1; lane < LANES; lane++) panel->contiguous &= panel->offset[lane] == panel->offset[0] + lane;
    panel->paired = panel < last && panel[1].field == panel->field && !panel->field->is_float;
    for (int lane = 0; lane < LANES && panel->paired; lane++)
      panel->paired = panel[1].offset[lane] == panel->offset[lane] + 1;
  }
  move_tile(0, work, count);
}

void store_tile(const workspace *work, int count) { move_tile(1, work, count); }
