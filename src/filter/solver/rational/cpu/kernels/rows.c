#include "solver/rational/cpu/kernels/rows.h"

/* A panel's rows, for finish_row.h. The analysis takes the forecast's place. */
typedef struct {
  vec *forecast;
  const vec *transformed;
  int members;
} Row;
typedef vec kairos_real;

INLINE int row_parts(const Row *row) { return row->members; }
INLINE void write_part(const Row *row, int j, const vec *member) { row->forecast[j] = *member; }
INLINE vec row_sum(const Row *row, vec x) { return (void)row, x; }
INLINE void read_part(const Row *row, int j, int with_forecast, vec *f, vec *a) {
  (void)with_forecast;
  *f = row->forecast[j], *a = row->transformed[j];
}

#define KAIROS_ROW_FUNCTION INLINE
#define KAIROS_ROW_PART 1
#define KAIROS_ROW_BOUNDED(x, lower, upper) clamp(x, splat(lower), splat(upper))
#include "solver/finish_row.h"

INLINE mask not_finite(vec x) { return (mask)(x * 0 != 0); }

static vec centre_panel(workspace *work, int index) {
  row_panel *panel = &work->panels[index];
  vec *x = work->tile + index * work->pitch;
  const int m = work->members;
  const vec origin = x[0], missing = splat(panel->field->missing);
  vec even = {0}, odd = {0};
  mask masked = {0}, difference_bits = {0};
  for (int j = m % 2; j < m; j += 2) {
    const vec first = x[j] - origin, second = x[j + 1] - origin;
    even += first, odd += second;
    difference_bits |= (mask)first | (mask)second;
  }
  for (int j = 0; j < m && !isnan(panel->field->missing); j++) masked |= (mask)(x[j] == missing);
  if (work->innovations > 1 && panel->field->control) masked |= not_finite(x[m]) | (mask)(x[m] == missing);
  /* Any member that is not finite shows in the sum. */
  const vec offset = (even + odd) / (double)m;
  const unsigned masked_lanes = lane_bits(masked | not_finite(offset)) & panel->present;
  work->masked_rows += __builtin_popcount(masked_lanes);
  panel->writable &= ~masked_lanes & lane_bits((mask)((vec)difference_bits != 0));
  for (int j = 0; j < m && panel->writable; j++) x[j] = (x[j] - origin) - offset;
  return origin + offset;
}

int begin_rows(workspace *work, int first, int count, vec *means) {
  unsigned writable = 0;
  for (int i = 0; i < count; i++) {
    means[i] = centre_panel(work, first + i);
    writable |= work->panels[first + i].writable;
  }
  return writable != 0;
}

void finish_rows(workspace *work, int index, vec mean, vec root_inflation, vec *analysis) {
  row_panel *panel = &work->panels[index];
  if (!panel->writable) return;
  const int m = work->members;
  const vec per_member = splat(work->weight_scale);
  vec *x = work->tile + index * work->pitch;
  if (analysis) mean = add_product(mean, analysis[m], per_member);
  kairos_finish_row(&(Row){x, analysis ? analysis : x, m}, &work->batch->relaxation, panel->field, mean,
                    root_inflation);

  if (work->innovations == 1 || !panel->field->control) return;
  const vec control = analysis ? add_product(x[m], analysis[m + 1], per_member) : x[m];
  x[m] = KAIROS_ROW_BOUNDED(control, panel->field->lower, panel->field->upper);
}
