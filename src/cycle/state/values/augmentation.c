/* Makes the augmented members of one variable at one place. */
#include "state/values/augmentation.h"

#include <math.h>

static double transformed(double value, double log_offset) {
  return isnan(log_offset) ? value : log(value + log_offset);
}

static double mean_of(const double *values, int64_t count, double log_offset) {
  double first = transformed(values[0], log_offset);
  double sum = 0;
  for (int64_t j = 1; j < count; j++) sum += transformed(values[j], log_offset) - first;
  return first + sum / (double)count;
}

/* Masked values have no anomalies. */
static void find_anomalies(const double *values, int64_t count, double log_offset, double *anomalies) {
  double mean = mean_of(values, count, log_offset);
  for (int64_t j = 0; j < count; j++) anomalies[j] = isfinite(mean) ? transformed(values[j], log_offset) - mean : 0;
}

/* Goes backwards, so that the anomalies may lie where their first mode goes. */
static void modulate(const double *modes, int64_t mode_count, const double *anomalies, int64_t count, double mean,
                     double *augmented) {
  for (int64_t mode = larger(1, mode_count) - 1; mode >= 0; mode--) {
    double factor = mode_count == 0 ? 1 : modes ? modes[mode] : 0;
    for (int64_t j = 0; j < count; j++) augmented[mode * count + j] = mean + (anomalies ? factor * anomalies[j] : 0);
  }
}

void augment_values(const struct augmentation *augmentation, const struct variable *variable, int64_t level,
                    double *statics, double *values) {
  const struct augmented_variable *own = &augmentation->variables[variable->index];
  const double *modes = own->modes ? own->modes + level * augmentation->modes : NULL;
  const double *analysed = values + (augmentation->control == 0);
  double *augmented = values + augmentation->members;
  double mean = mean_of(analysed, augmentation->members - (augmentation->control >= 0), own->log_offset);

  if (augmentation->modulated) {
    find_anomalies(analysed, augmentation->modulated, own->log_offset, augmented);
    modulate(modes, augmentation->modes, augmented, augmentation->modulated, mean, augmented);
  }

  if (statics) find_anomalies(statics, augmentation->statics, own->log_offset, statics);
  modulate(modes, augmentation->modes, statics, augmentation->statics, mean,
           augmented + augmentation->modes * augmentation->modulated);

  int64_t count = column_count(augmentation) - augmentation->members;
  for (int64_t j = 0; j < count && !isnan(own->log_offset); j++) augmented[j] = exp(augmented[j]) - own->log_offset;
}
