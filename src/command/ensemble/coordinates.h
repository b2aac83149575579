/* Finding the coordinates of a variable, by the CF conventions and the usual names, or as the user names them. */
#ifndef KAIROS_COMMAND_COORDINATES_H
#define KAIROS_COMMAND_COORDINATES_H

#include "command/ensemble/ensemble.h"

enum meaning { NO_MEANING, LONGITUDE, LATITUDE, PLANE_X, PLANE_Y, VERTICAL };

enum meaning meaning_of(const struct array *array);

/* Whether an array lies along a variable's dimensions: by their names or, from the grid file, by their lengths. It may
 * have `spare` longer dimensions of its own, which get -1 in `along`. */
bool match_dimensions(const struct variable *variable, const struct array *array, bool by_length, int spare,
                      int along[MAX_DIMENSIONS]);

/* For a variable whose file is open. They fill in its coordinates and the roles of its dimensions. */
bool find_horizontal_coordinates(const struct ensemble *ensemble, struct variable *variable);
bool find_vertical_coordinate(const struct ensemble *ensemble, struct variable *variable);

/* Lasting values, in the order of the variable's dimensions, from the open `array`. */
bool read_coordinate(const struct variable *variable, const struct coordinate *coordinate, const struct array *array,
                     double **values);

/* That an open file has the coordinates of the variable's first file; or, unless they are `required`, has none. */
bool compare_coordinates(const struct variable *variable, struct dataset other, bool required);

#endif
