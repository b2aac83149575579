/* What the presets' `Quantities` know of a physical quantity in any model: its limits, the size of its largest real
 * events, and how its observations err. */
#ifndef KAIROS_STATE_PHYSICS_H
#define KAIROS_STATE_PHYSICS_H

#include "config/config.h"
#include "support/units.h"

struct physics {
  const char *name;                   /* Its key under `Quantities`; NULL if the quantity is not recognised. */
  double lower_bound, upper_bound;    /* Infinite where there is none. */
  double largest_event;               /* NaN where it is unknown. */
  double sensor_error, minimum_error; /* 0 where they are unknown. */
  bool has_mean_bias;                 /* Its observations have another zero than a model's. */
  struct names freezing_point;        /* Alternative formulas, in degrees Celsius. */
  struct conversion from_preset;      /* From the preset's units to those of the numbers above. */
};

/* The settings' `Quantities`, arranged for recognising. */
struct physics_catalog;
const struct physics_catalog *read_physics_catalog(struct context *ctx, const struct config *config);

/* Recognises a quantity by the first of its names that is known, or else by its units, and gives the numbers in those
 * units. The units, and any of the names, may be NULL. */
struct physics find_physics(struct context *ctx, const struct physics_catalog *catalog, struct names names,
                            const char *units);

/* The physics of a quantity about which nothing is known. */
struct physics unknown_physics(void);

#endif
