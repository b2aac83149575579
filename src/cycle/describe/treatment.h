/* How one kind's positions, values and errors are brought to the ensemble's units. */
#ifndef KAIROS_DESCRIBE_TREATMENT_H
#define KAIROS_DESCRIBE_TREATMENT_H

#include "describe/observables.h"
#include "support/units.h"

struct treatment {
  struct conversion x, y, value; /* from the file's */
  const char *compared_units;    /* into which the values are converted; NULL if none are stated */
  struct physics physics;        /* what the presets know of the observed quantity */
  double error_scale, error_factor;
  double error;        /* in place of the file's, or NaN */
  double sensor_error; /* An error up to this is raised to the preset's floor. */
  double least_error;
};

/* The kind gets any units that the settings state. `observable` may be NULL. */
bool plan_treatment(struct context *ctx, const struct ensemble *ensemble, const struct physics_catalog *catalog,
                    const struct observable *observable, struct kind *kind, struct treatment *treatment);

/* Converts an observation's position, value and error. */
void treat_observation(const struct treatment *treatment, struct observation *observation);

#endif
