/* An observation's departure from the forecast, and the size that is expected of it. */
#include "innovation.h"

struct outlier_test new_outlier_test(struct context *ctx, const struct analysis *analysis) {
  return (struct outlier_test){analysis, control_member(ctx, analysis),
                               setting_number(analysis->settings, "Outlier Threshold", INFINITY)};
}

static double transformed(const struct kind *kind, double value) {
  return kind->is_logarithmic ? log(value + kind->log_offset) : value;
}

struct innovation innovation_of(const struct outlier_test *test, const struct observation *site,
                                const double *predicted, int64_t stride) {
  const struct kind *kind = kind_of(test->analysis, site);
  int64_t members = test->analysis->ensemble.members;
  double count = (double)(members - (test->control >= 0));

  /* The sums are of differences from the first member, so that little cancels. */
  double first = transformed(kind, predicted[0]);
  double sum = 0;
  double squares = 0;
  for (int64_t m = 0; m < members; m++) {
    double difference = (m != test->control) * (transformed(kind, predicted[m * stride]) - first);
    sum += difference;
    squares += difference * difference;
  }
  double spread_variance = count > 1 ? fmax(0, squares - sum * sum / count) / (count - 1) : 0;

  double value = corrected_value(&test->analysis->table, site);
  double error_variance = site->numbers[OBS_ERROR] * site->numbers[OBS_ERROR];
  if (kind->is_logarithmic) error_variance = log1p(error_variance / pow(value + kind->log_offset, 2));
  return (struct innovation){transformed(kind, value) - first - sum / count, sqrt(error_variance + spread_variance)};
}
