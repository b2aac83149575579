/* The augmented members of a hybrid and of the gain form, as kairos.h defines them. With x the mean of the members:
 *     hybrid alone:  x + each static member's anomaly;
 *     gain form:     x + L[level][mode] × each member's anomaly, mode by mode, and then likewise the static members'.
 * A column evaluates them as further members, so every observation operator acts on them as on the others. */
#ifndef KAIROS_STATE_VALUES_AUGMENTATION_H
#define KAIROS_STATE_VALUES_AUGMENTATION_H

#include "state/model/variable.h"

struct augmented_variable {
  const double *modes; /* [level][mode]; NULL leaves the modulated members at the mean */
  double log_offset;   /* NaN unless the anomalies are those of the logarithms */
};

struct augmentation {
  int64_t members, control;
  int64_t modes;                              /* 0 without the gain form */
  int64_t modulated;                          /* members in each mode */
  int64_t statics;                            /* 0 unless it is a hybrid */
  const struct augmented_variable *variables; /* by their indices */
};

/* The members, and the augmented ones. */
static inline int64_t column_count(const struct augmentation *augmentation) {
  return augmentation->members + larger(1, augmentation->modes) * (augmentation->modulated + augmentation->statics);
}

/* Appends the augmented members to a variable's members on one level. `statics` is overwritten, and may be NULL. */
void augment_values(const struct augmentation *augmentation, const struct variable *variable, int64_t level,
                    double *statics, double *values);

#endif
