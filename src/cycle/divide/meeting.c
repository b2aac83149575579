/* Finds an observation's meeting place. */
#include "divide/meeting.h"

#include <float.h>
#include <math.h>

#include "grid/stencil.h"

static double rounded(double value) { return fabs(value) < FLT_MAX ? (float)value : value; }

void rounded_position(const struct description *description, const struct observation *observation,
                      double position[2]) {
  double x = observation->numbers[OBS_X];
  if (main_grid(description)->sphere) x -= 360 * floor(x / 360);
  position[0] = rounded(x);
  position[1] = rounded(observation->numbers[OBS_Y]);
}

bool is_merged_by_model_cell(const struct match *match) {
  return match->kind.source->has_pixels && match->config->reduction.method == UNSTATED_REDUCTION;
}

double middle_of_cell(double value, double size) {
  double middle = (floor(value / size) + 0.5) * size;
  return isfinite(middle) ? middle : value;
}

static void move_to_middle_on_sphere(double size, double position[2]) {
  double bands = fmax(1, round(M_PI * EARTH_RADIUS_KM / size));
  position[1] = middle_of_cell(fmin(position[1] + 90, 180 - 90 / bands), 180 / bands) - 90;
  double cells = fmax(1, round(2 * M_PI * EARTH_RADIUS_KM * cos(position[1] * RADIANS_PER_DEGREE) / size));
  position[0] = middle_of_cell(position[0] < 360 ? position[0] : 0, 360 / cells);
}

void meeting_place(const struct description *description, const struct observation *observation, double position[2]) {
  const struct match *match = match_of(description, observation);
  rounded_position(description, observation, position);
  if (is_merged_by_model_cell(match)) {
    const struct grid *own = match->home->variable->grid;
    cell_position(own, nearest_cell(own, position), position);
  }

  const struct grid *grid = main_grid(description);
  double size = match->config->reduction.horizontal;
  if (size == 0) return;
  if (grid->sphere)
    move_to_middle_on_sphere(size, position);
  else
    for (int axis = 0; axis < grid->axes; axis++) position[axis] = middle_of_cell(position[axis], size);
}
