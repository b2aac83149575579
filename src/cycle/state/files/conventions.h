/* What an array or a dimension is, as far as its name and its attributes say: by the CF conventions, and by the names
 * that models commonly use. */
#ifndef KAIROS_STATE_CONVENTIONS_H
#define KAIROS_STATE_CONVENTIONS_H

#include "state/files/inventory.h"

/* `Variables/NAME/Units`, or else the attribute. */
const char *units_of(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

/* The names in the array's attribute `coordinates`. */
struct names listed_coordinates(struct context *ctx, const struct array *array);

/* The kinds of coordinate that an array can be. */
enum meaning { NO_MEANING, LONGITUDE, LATITUDE, PLANE_X, PLANE_Y, VERTICAL };
enum meaning meaning_of(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

/* False for a coordinate, for its bounds, and for a table of integers such as a mask. */
bool could_be_state(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

bool counts_members(struct context *ctx, const struct array *array, int dimension);
bool counts_times(struct context *ctx, const struct array *array, int dimension);
/* Whether a dimension holds the time levels of a model's time stepping. */
bool counts_steps(const struct ensemble *ensemble, const struct array *array, int dimension);

/* The first dimension that counts an array's members, or -1. The second function heeds `Member Dimension`. */
int member_dimension(struct context *ctx, const struct array *array);
int chosen_member_dimension(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

/* Whether an array has no dimensions but those of the members and the times. */
bool is_one_number(struct context *ctx, const struct ensemble *ensemble, const struct array *array);

#endif
