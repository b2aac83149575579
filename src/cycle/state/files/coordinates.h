/* Finding the coordinates of a variable, by the CF conventions and the usual names, or as the settings name them. */
#ifndef KAIROS_COORDINATES_H
#define KAIROS_COORDINATES_H

#include "state/files/ensemble.h"

enum meaning { NO_MEANING, LONGITUDE, LATITUDE, PLANE_X, PLANE_Y, VERTICAL };

enum meaning meaning_of(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

/* They fill in the storage's coordinates, and the roles of its dimensions. */
bool find_horizontal_coordinates(struct context *ctx, const struct ensemble *ensemble, struct storage *storage);
bool find_levels(struct context *ctx, const struct ensemble *ensemble, struct storage *storage);

/* An array beside the variable, or else in a grid file. */
struct companion look_up(struct context *ctx, const struct ensemble *ensemble, const struct storage *storage,
                         const char *name);
bool lies_along_levels(const struct storage *storage, const struct companion *companion);
/* Whether a dimension holds the time levels of a model's time stepping. */
bool counts_steps(struct context *ctx, const struct ensemble *ensemble, const struct array *array, int dimension);

#endif
