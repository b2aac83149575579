#include "solver/rational/cpu/kernels/rows.h"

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
  /* Any member that is not finite shows in the sum. */
  const vec offset = (even + odd) / (double)m;
  const unsigned masked_lanes = lane_bits(masked | not_finite(offset)) & panel->present;
  work->masked_rows += __builtin_popcount(masked_lanes);
  panel->writable &= ~masked_lanes & lane_bits((mask)((vec)difference_bits != 0));
  panel->control_writable = 0;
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

/* Leaves the relaxed anomalies in place of the forecast's, and returns their scale. */
static vec relax(const kairos_relaxation *relaxation, int members, vec *forecast, const vec *transformed, vec root) {
  const vec rtpp = splat(relaxation->rtpp);
  vec forecast_squares = {0}, analysis_squares = {0}, scale = {0};
  for (int j = 0; j < members; j++) {
    const vec analysis = root * transformed[j], relaxed = KAIROS_RELAXED(rtpp, analysis, forecast[j]);
    forecast_squares = add_product(forecast_squares, forecast[j], forecast[j]);
    analysis_squares = add_product(analysis_squares, relaxed, relaxed);
    forecast[j] = relaxed;
  }
  for (int lane = 0; lane < LANES; lane++) {
    scale[lane] = kairos_anomaly_scale(relaxation, forecast_squares[lane], analysis_squares[lane]);
  }
  return scale;
}

void finish_rows(workspace *work, int index, vec mean, vec root_inflation, vec *analysis) {
  row_panel *panel = &work->panels[index];
  if (!panel->writable) return;
  const kairos_relaxation *relaxation = &work->batch->relaxation;
  const int m = work->members;
  const vec lower = splat(panel->field->lower), upper = splat(panel->field->upper),
            per_member = splat(work->weight_scale);
  vec *x = work->tile + index * work->pitch, scale = root_inflation * relaxation->posterior;
  const vec *anomalies = analysis ? analysis : x;
  if (relaxation->rtpp != 0 || relaxation->rtps != 0) {
    scale = relax(relaxation, m, x, anomalies, root_inflation);
    anomalies = x;
  }
  if (analysis) mean = add_product(mean, analysis[m], per_member);
  for (int j = 0; j < m; j++) x[j] = clamp(add_product(mean, scale, anomalies[j]), lower, upper);

  if (work->innovations == 1 || !panel->field->control) return;
  panel->control_writable = panel->writable & ~lane_bits(not_finite(x[m]) | (mask)(x[m] == panel->field->missing));
  x[m] = clamp(analysis ? add_product(x[m], analysis[m + 1], per_member) : x[m], lower, upper);
}
